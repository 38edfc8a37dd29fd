// The estimate ranks the nested loop first. The counts know that it never runs, and that one reload is needed.
// RUN: rm -rf %t && mkdir %t && cd %t && clang -O2 -g -S -emit-llvm %s -o in.ll
// RUN: opt -passes='memory<O2>' in.ll -explain-top=1 -o explained.ll 2>&1 | FileCheck %s --check-prefix=GUESS
// RUN: opt -passes='memory<O2>' in.ll | diff - explained.ll
// RUN: opt -passes='memory<O2>' in.ll -count-runs=counts/in -o counting.ll && clang -w counting.ll -o program
// RUN: opt -explain-top counts 2>&1 | grep 'there are no counts'
// RUN: ./program && ./program
// RUN: opt -explain-top counts -explain-sarif=out.sarif 2>&1 | FileCheck %s --implicit-check-not=never_runs --implicit-check-not=really_changes
// RUN: FileCheck %s --check-prefix=SARIF < out.sarif

// A file of counts that is damaged, or of another build, is refused.
// RUN: cp -r counts cut && head -c 100 counts/in.counts > cut/in.counts
// RUN: not opt -explain-top cut 2>&1 | grep "cannot use 'cut/in.counts': the record at byte 0 is cut short"
// RUN: cp -r counts other && sed 's/@never_runs/@renamed/' in.ll > other/in.ll
// RUN: not opt -explain-top other 2>&1 | grep 'it holds no counts of this code'
// RUN: not opt -report=counts/in.ll counts 2>&1 | grep 'would overwrite'

// GUESS: No profile: costs are estimated.
// GUESS: 1. {{.*}} in `never_runs`, this store keeps
// CHECK: The counted run read and wrote {{[0-9,]+}} words of memory.
// CHECK-NEXT: that might go, and {{.*}} ({{[1-9][0-9,]+}}) that are seen to be needed.
// SARIF: "level": "warning"
// SARIF: "startColumn": 37,
// SARIF-NEXT: "startLine": [[#@LINE + 11]]

struct sink { char *data; unsigned long mask, step; };
#define APART __attribute__((noinline))

// The two loads of the helper's two copies are one finding, at the store that keeps them.
// CHECK: 1. {{.*}}top-by-counts.c:[[#@LINE + 5]]:37: in `put`, this store keeps {{[23]}} loads
// CHECK: kept: load of `sink->
// CHECK: cure, removes {{.*}}: declare `out` of `hot` `restrict`, at top-by-counts.c:[[#@LINE + 6]]
// CHECK-NEXT: you promise:
static inline void put(struct sink *sink, unsigned long at) {
  sink->data[at * at & sink->mask]  = 1;
}

APART void hot(struct sink *out, unsigned long n) {
  for (; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) put(out, n), put(out, n + 1);
}

APART void never_runs(struct sink *out, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (unsigned long k = j; k % 100 != 1; k = 5 * k + 3) out->data[k & out->mask] = out->step;
}

APART long really_changes(long *count, long *same, int n) {
  long sum = 0;
  for (; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) sum += *count, same[n >> 30] = sum & 1023;
  return sum;
}

int main(int count, char **args) {
  static char data[64];
  struct sink out = {data, 63, 1};
  long shared = 1;
  for (int n = 2; n < 300; n++) hot(&out, n), shared += really_changes(&shared, &shared, n) & 1;
  if (count > 5) never_runs(&out, count);
  return shared < 0;
}
