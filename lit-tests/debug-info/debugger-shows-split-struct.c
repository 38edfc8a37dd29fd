// A struct that sroa has split is still whole in a debugger, with declarations and with assignment tracking.
//
// RUN: clang -g -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: opt -S -passes=sroa %t.ll -o %t.split.ll
// RUN: FileCheck --check-prefix=IR %s < %t.split.ll
// RUN: llc -O0 -relocation-model=pic -filetype=obj %t.split.ll -o %t.o && clang %t.o -o %t
// RUN: gdb -nx -batch -ex 'break stop' -ex run -ex up -ex 'print point' %t | FileCheck %s
//
// RUN: %llvm-opt -S -passes=declare-to-assign %t.ll | opt -S -passes=sroa -o %t.split.ll
// RUN: FileCheck --check-prefix=IR %s < %t.split.ll
// RUN: llc -O0 -relocation-model=pic -filetype=obj %t.split.ll -o %t.o && clang %t.o -o %t
// RUN: gdb -nx -batch -ex 'break stop' -ex run -ex up -ex 'print point' %t | FileCheck %s

// IR-NOT: alloca
// IR: DW_OP_LLVM_fragment, 64, 64
// CHECK: {x = 11, y = 7, z = 33}

struct point {
  int x, y;
  long z;
};

void stop(void) {}

int main(int argc, char **argv) {
  struct point start = {0}, point;
  start.x = argc + 10;
  start.z = 33;
  point = start;
  if (argc == 1)
    point.y = 7;
  stop();
  return point.x + point.y + point.z != 51;
}
