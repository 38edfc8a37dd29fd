// An access is named by the variables of the function that it is written in, also after that has been inlined.
// RUN: clang -O2 -g -S -emit-llvm %s -o %t.ll
// RUN: opt -passes='memory<O2>' -disable-output -explain-top %t.ll 2>&1 | FileCheck %s

struct handle;
struct sink { char *data; unsigned long mask; };

// CHECK: kept: load of `sink->{{data|mask}}` at line [[#@LINE + 3]]
// CHECK-NEXT: cure, removes
static inline void put(struct sink *sink, unsigned long at) {
  sink->data[at * at & sink->mask] = 1;
}

void fill(struct handle *opaque, unsigned long n) {
  for (; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) put((struct sink *)opaque, n);
}
