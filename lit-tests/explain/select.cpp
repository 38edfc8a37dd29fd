// Findings are selected by a function that has been inlined, or by lines, and are shown at the user's own line.
// RUN: clang++ -O2 -g -S -emit-llvm %s -o %t.ll
// DEFINE: %{opt} = opt -passes='memory<O2>' -disable-output %t.ll
// RUN: %{opt} -explain=helper 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not='stays in'
// RUN: %{opt} -explain=select.cpp:14-15 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not='stays in'
// RUN: %{opt} -explain=fill -explain-top 2>&1 | FileCheck %s
// RUN: not %{opt} -explain=helpr 2>&1 | grep "the nearest is 'helper'"
// RUN: not %{opt} -explain=select.cpp:2 2>&1 | grep 'no instruction comes from select.cpp:2'
#include <vector>

// ONE: select.cpp:[[#@LINE + 3]]:{{.*}} stays in `caller`
// ONE: == what stays in 1 function: 1 load

static inline int helper(int *p) { return *p; }

int caller(int *p, int *q) { return *q = q[1], helper(p); }

// CHECK: 1. {{.*}}select.cpp:[[#@LINE + 3]]:{{.*}} in `fill`, this store keeps
// CHECK: kept: load of {{a part|the `_M_start`}} of `bytes` at line [[#@LINE + 2]]
void fill(std::vector<char> &bytes, unsigned n) {
  for (; n % 100 != 1; n = 5 * n + 3) bytes[n] = 1;
}
