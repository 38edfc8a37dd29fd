// The interpreter runs destructors, matches handlers by type, and rethrows.
// RUN: clang++ -O2 -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: memopt-check run %t.ll | FileCheck %s
// RUN: opt -O2 -validate %t.ll | memopt-check run - | FileCheck %s

// CHECK: inner
// CHECK-NEXT: passing
// CHECK-NEXT: caught 5

extern "C" int printf(const char *, ...);

struct Noisy {
  const char *name;
  ~Noisy() { printf("%s\n", name); }
};

void fail(int code) {
  Noisy inner{"inner"};
  throw code;
}

int main() {
  try {
    try {
      fail(5);
    } catch (double) {
      printf("wrong handler\n");
    } catch (...) {
      printf("passing\n");
      throw;
    }
  } catch (int code) {
    printf("caught %d\n", code);
  }
}
