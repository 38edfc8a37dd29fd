// RUN: %{cc} %s -DPURE= -DCONST= | opt -O2 -explain 2>%t | FileCheck %s --check-prefix=STAYS
// RUN: FileCheck %s < %t
// RUN: %{cc} %s -DPURE='__attribute__((pure))' -DCONST='__attribute__((const))' | opt -O2 \
// RUN:   | FileCheck %s --check-prefix=GOES

PURE int lookup(const char *);
CONST int square(int);
int total;

// CHECK: == clobbered-by-call
// CHECK: note: its value was known here
// CHECK: note: but this call may write it
// CHECK: note: `lookup` is only declared in this module
// CHECK: note: `total` is a global, which code outside the module can name
// CHECK: hint: if `lookup` writes no memory, declare it `__attribute__((pure))`
// STAYS-COUNT-2: load i32, ptr @total
// GOES:     load i32, ptr @total
// GOES-NOT: load
int reread(const char *key) {
  int before = total;
  int found = lookup(key);
  return before + found + total;
}

// CHECK: == read-by-call
// CHECK: hint: if `square` depends only on its arguments, declare it `__attribute__((const))`
// STAYS:    store i32 7
// GOES-NOT: store i32 7
// GOES:     store i32 %
void rewrite(int x) {
  total = 7;
  total = square(x);
}
