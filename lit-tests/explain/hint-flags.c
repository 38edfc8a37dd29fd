// The hints that are about how the code is compiled.

// RUN: %{cc} %s > %t.ll
// RUN: opt -passes=sroa,gvn -memssa-check-limit=2 -explain %t.ll 2>%t | grep 'load i32'
// RUN: FileCheck %s --check-prefix=BUDGET < %t
// RUN: opt -passes=sroa,gvn -memssa-check-limit=20 %t.ll | not grep 'load i32'
// BUDGET: == out-of-budget
// BUDGET: hint: raise -memssa-check-limit, which is 2

// RUN: opt -passes=sroa -explain %t.ll 2>%t | grep 'load i32'
// RUN: FileCheck %s --check-prefix=PASS < %t
// RUN: opt -passes=sroa,gvn %t.ll | not grep 'load i32'
// PASS: == not-run
// PASS: hint: add `gvn` to the end of -passes

// RUN: %{cc} %s -O0 | opt -O2 -explain 2>%t | grep 'load i32'
// RUN: FileCheck %s --check-prefix=OPTNONE < %t
// RUN: %{cc} %s -O1 | opt -O2 | not grep 'load i32'
// RUN: %{cc} %s -O0 -Xclang -disable-O0-optnone | opt -O2 | not grep 'alloca'
// OPTNONE: == optnone
// OPTNONE: hint: compile with -O1 or above, or -Xclang -disable-O0-optnone

int past_other_types(int *p, float *a, float *b, float *c, float *d) {
  *p = 1;
  *a = 1, *b = 2, *c = 3, *d = 4;
  return *p;
}
