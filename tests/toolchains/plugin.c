// LLVM keeps the load in `kept`, since it does not know which bytes `widen` writes.
//
// RUN: clang -O2 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=LLVM
// RUN: clang -O2 -g -fpass-plugin=%{plugin} -S -emit-llvm %s -o - | FileCheck %s
// RUN: clang -O0 -fpass-plugin=%{plugin} -S -emit-llvm %s -o - | FileCheck %s --check-prefix=LLVM
// RUN: clang -O2 -fpass-plugin=%{plugin} -Rpass=memopt %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %t
// RUN: not env MEMOPT_PASSES=gnv clang -O2 -fpass-plugin=%{plugin} -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=WRONG
//
// DEFINE: %{link} = clang -O2 -g -fuse-ld=lld -Wl,--load-pass-plugin=%{plugin},-mllvm,-pass-remarks=memopt
// RUN: %{link} -flto=full %s -o %t.full 2>&1 | FileCheck %s --check-prefix=LINK
// RUN: %t.full
// RUN: %{link} -flto=thin %s -o %t.thin 2>&1 | FileCheck %s --check-prefix=LINK
// RUN: %t.thin

// WRONG: error: {{.*}}unknown pass name 'gnv'
struct range { long low, high; };

__attribute__((noinline)) void widen(struct range *r, long by) { r->high += by; }

// LLVM-LABEL: @kept(
// LLVM: load i64
// CHECK: %struct.range = type
// CHECK-LABEL: @kept(
// CHECK-NOT: load i64
// CHECK: ret i64 7
__attribute__((noinline)) long kept(struct range *r, long by) {
  r->low = 7;
  widen(r, by);
  // REMARK: plugin.c:[[#@LINE+2]]:13: remark: {{.*}}loads {{.*}}[-Rpass=memopt]
  // LINK: plugin.c:[[#@LINE+1]]:13: {{.*}}loads
  return r->low;
}

int main(int count, char **arguments) {
  struct range ranges[2] = {{0, 1}, {2, 3}};
  return kept(&ranges[count & 1], count) != 7 || ranges[1].high != 4;
}
