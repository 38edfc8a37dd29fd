// RUN: %{cc} %s -fexceptions -DHINT= | opt -O2 -explain 2>%t | grep 'store i32 7'
// RUN: FileCheck %s < %t
// RUN: %{cc} %s -fexceptions -DHINT='__attribute__((nothrow))' | opt -O2 | grep 'store i32' | count 1

HINT void step(void);

// CHECK: == may-unwind
// CHECK: note: but if this unwinds, the caller can see the bytes
// CHECK: hint: if `step` never unwinds, declare it `noexcept` or `__attribute__((nothrow))`
void advance(int *restrict state) {
  *state = 7;
  step();
  *state = 8;
}
