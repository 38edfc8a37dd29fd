// `flush` resets `count`, so a copy of it holds only across the stores. Nothing changes `data`.
// RUN: rm -rf %t && mkdir %t && cd %t && clang -O2 -g -S -emit-llvm %s -o in.ll
// RUN: opt -passes='memory<O2>' in.ll -count-runs=counts/in -o counting.ll && clang -w counting.ll -o program
// RUN: ./program && opt -explain-top counts -explain-json=- 2>/dev/null | FileCheck %s

// CHECK: "advice":"keep `out->data` in a local variable through the loop, and `out->count` across this

struct sink { char *data; unsigned count; void (*flush)(struct sink *); };

__attribute__((noinline)) void encode(struct sink *out, unsigned long n) {
  for (; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) {
    out->data[out->count++] = n;
    out->data[out->count++] = n >> 8;
    if (out->count == 16) out->flush(out);
  }
}

static void reset(struct sink *out) { out->count = 0; }

int main(void) {
  static char data[16];
  struct sink out = {data, 0, reset};
  for (int n = 2; n < 300; n++) encode(&out, n);
}
