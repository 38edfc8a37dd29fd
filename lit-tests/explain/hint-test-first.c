// `restrict` is not enough where the loop may run no iteration, and the hints say so.
// RUN: %{cc} %s -DHINT= | %{explain} -passes='memory<O2>' 2>&1 | FileCheck %s --check-prefixes=CHECK,BOTH
// RUN: %{cc} %s -DHINT=restrict > %t.ll && %{explain} -passes='memory<O2>' %t.ll 2>&1 | FileCheck %s --check-prefixes=CHECK,ONE
// RUN: %{cc} %s -DHINT=restrict -DAPPLIED | %{explain} -passes='memory<O2>' 2>&1 | FileCheck %s --check-prefix=GOES
// RUN: %llvm-opt -S -passes='sroa,simplifycfg,loop-rotate' %t.ll | %{explain} -passes='memory<O2>' 2>&1 | FileCheck %s --check-prefix=GOES

// BOTH:  hint: {{.*}} declare it `restrict`
// ONE:   == conditional
// CHECK: hint: to leave the loop, it has to run on entry: write `if (test) do ... while (test);`
// GOES-NOT: might be avoided
// GOES:     1 0 first-read
void scale(float *out, const float *HINT factor, int n) {
  int i = 0;
#ifdef APPLIED
  if (i < n) do out[i++] = *factor; while (i < n);
#else
  while (i < n) out[i++] = *factor;
#endif
}
