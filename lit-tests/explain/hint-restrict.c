// RUN: %{cc} %s -DHINT= | opt -O2 -switch-off=loop-versioning-licm -explain=scale,twice 2>%t | FileCheck %s --check-prefix=STAYS
// RUN: FileCheck %s < %t
// RUN: %{cc} %s -DHINT=restrict | opt -O2 -switch-off=loop-versioning-licm | FileCheck %s --check-prefix=GOES

// CHECK:      == clobbered-by-store
// CHECK-NEXT: hint-restrict.c:[[#@LINE+13]]:14: load of 4 bytes stays in `scale`, at loop depth 1
// CHECK-NEXT:   | out[i] = *factor;
// CHECK-NEXT:   | ^
// CHECK-NEXT: note: it reads the same address in each iteration
// CHECK-NEXT: hint-restrict.c:[[#@LINE+9]]:12: note: but this may write it
// CHECK:      note: `factor` and `out` are arguments, and a caller may pass the same memory for both
// CHECK-NEXT: note: both have the type `float`
// CHECK-NEXT: hint: if no other pointer reaches what `factor` points to while the function runs, declare it `restrict`
// STAYS: phi
// STAYS: load float
// GOES:     load float
// GOES:     phi
void scale(float *out, const float *HINT factor, int n) { int i = 0; do
    out[i] = *factor;
  while (++i < n);
}

// CHECK: == read-by-load
// CHECK: note: it is overwritten here
// CHECK: hint: {{.*}} `p` {{.*}} `restrict`
// STAYS:    store i32 1
// GOES-NOT: {{load float|store i32 1}}
// GOES:     store i32 2
int twice(int *HINT p, int *q) {
  *p = 1;
  int seen = *q;
  *p = 2;
  return seen;
}
