// Inline functions and their variables are in comdats, which outlive the module that the plugin has read them into.
//
// DEFINE: %{build} = env MALLOC_PERTURB_=165 clang++ -O2 -g -fpass-plugin=%{plugin} %s
// RUN: %{build} -S -emit-llvm -o - | FileCheck %s
// RUN: %{build} -c -DOTHER -o %t.o
// RUN: %{build} %t.o -o %t
// RUN: %t

// CHECK: $_Z4nextv = comdat any
// CHECK: define linkonce_odr {{.*}} @_Z4nextv() {{.*}} comdat
// CHECK: !llvm.dbg.cu =
__attribute__((noinline)) inline int next() {
  static int count;
  return ++count;
}

int other();
#ifdef OTHER
int other() { return next(); }
#else
int main() { return other() + next() != 3; }
#endif
