// A hot loop that gains a load fails the comparison. Lines that only move do not, nor does a loop that loses one.
// RUN: rm -rf %t && mkdir -p %t/build && cd %t
// RUN: %{cc} %s -DQUALIFIER=restrict > build/a.ll && echo 'int other(int *p) { return *p; }' | %{cc} -x c - > build/b.ll
// RUN: opt -O2 build -explain-json=good.json && grep '"name":"other"' good.json
// RUN: echo > moved.c && cat %s >> moved.c && %{cc} moved.c -DQUALIFIER=restrict > build/a.ll
// RUN: opt -O2 build -explain-baseline=good.json 2>&1 | grep 'No hot loop has gained a load'
// RUN: %{cc} %s -DQUALIFIER= > build/a.ll
// RUN: not opt -O2 build -explain-baseline=good.json -explain-json=bad.json 2>&1 | FileCheck %s
// RUN: %{cc} %s -DQUALIFIER=restrict | opt -O2 -disable-output -explain-baseline=bad.json
// RUN: opt -O2 build -explain=other 2>&1 | FileCheck %s --check-prefix=LIST --implicit-check-not=a.ll --implicit-check-not='0 functions'
// LIST: ==== build{{.}}b.ll

// The first release wrote no costs.
// RUN: echo '{"version":1,"causes":[],"warnings":[],"functions":[{"name":"scale","symbol":"scale","findings":[]}]}' > old.json
// RUN: not opt -O2 build -explain-baseline=old.json 2>&1 | grep 'the loops of `scale` run'
// RUN: echo '{"version": 1, "functions": 7}' > broken.json
// RUN: not opt -O2 build -explain-baseline=broken.json 2>&1 | grep 'broken.json:1:29: error: this is no file of -explain-json'

// CHECK: error: the loops of `scale` run {{[0-9]+}} loads, and ran {{[0-9]+}}
// CHECK-NEXT: +{{[0-9]+}} at {{.*}}baseline.c:[[#@LINE + 3]]: *out++ = *in++ * *factor;
void scale(int *QUALIFIER out, const int *in, const int *factor) {
  while (*in)
    *out++ = *in++ * *factor;
}
