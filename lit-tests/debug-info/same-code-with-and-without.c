// Optimizing and then stripping debug info gives the same code as stripping first.
//
// DEFINE: %{strip} = %llvm-opt -S -strip-debug
// DEFINE: %{optimize} = opt -S -passes='default<O2>'
// DEFINE: %{compare} = %{optimize} < %t.ll | %{strip} > %t.after \
// DEFINE:   && %{strip} < %t.ll | %{optimize} | %{strip} > %t.before \
// DEFINE:   && diff -I '^!' %t.before %t.after
//
// RUN: clang -g -O1 -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %{compare}
// RUN: %llvm-opt -S -passes=declare-to-assign %t.ll -o %t.ll
// RUN: %{compare}

struct range {
  long low, high;
  char name[40];
};

long total;
void show(struct range *);

long widen(struct range *ranges, int count, int flip) {
  struct range best = ranges[0], shown;
  long unused = count * 3, left = 0, right = 0;
  for (int i = 1; i < count; i++) {
    struct range next = ranges[i];
    if (next.high - next.low > best.high - best.low)
      best = next;
    *(flip ? &left : &right) += next.low;
    total += ranges[0].high;
  }
  shown.low = 1;
  shown = best;
  show(&shown);
  return left - right + best.low;
}
