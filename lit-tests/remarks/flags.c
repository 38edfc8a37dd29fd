// RUN: %{cc} %s > %t.ll
// RUN: opt -O2 -disable-output -pass-remarks='^(sroa|dse)$' %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PASSED --implicit-check-not=kept --implicit-check-not=gvn
// RUN: opt -O2 -disable-output -pass-remarks-missed=gvn %t.ll 2>&1 | FileCheck %s --check-prefix=MISSED
// RUN: opt -O2 -disable-output %t.ll 2>&1 | count 0

// Passes that change no access say how much they did.
// RUN: opt -passes=sroa,instsimplify,simplifycfg -disable-output -pass-remarks=. %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=COUNTED
// COUNTED-DAG: remark: <unknown>:0:0: instsimplify in f: {{.*}}: {{[0-9]+$}}
// COUNTED-DAG: remark: <unknown>:0:0: simplifycfg in f: {{.*}}: {{[0-9]+$}}

// So do those that work on the whole module, and a solver says when its budget is spent.
// RUN: opt -O2 -disable-output -pass-remarks=function-attrs %t.ll 2>&1 | grep ': function-attrs: .*: 1$'
// RUN: opt -O2 -disable-output -points-to-budget=0 -pass-remarks-analysis=points-to %t.ll 2>&1 | grep 'ran past -points-to-budget'
// RUN: opt -O2 -disable-output -points-to-budget=0 -explain %t.ll 2>&1 | grep '^warning: .*ran past -points-to-budget'

// PASSED: sroa in f:
// PASSED: flags.c:[[#@LINE+4]]:6: dse in f: 'store i32 1, {{.*}}': dead stores removed
// MISSED: flags.c:[[#@LINE+7]]:10: gvn in f: '{{.*}}load i32{{.*}}': kept, because it may be clobbered by 'store i32 2,
int f(int *p, int *q, float *r) {
  int one = 1;
  *p = one;
  *r = 0;
  if (one) *p = 3;
  *q = 2;
  return *p;
}
