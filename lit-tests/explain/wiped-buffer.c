// RUN: %{cc} %s > %t.ll
// RUN: %{explain} -O2 %t.ll 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: opt -O2 %t.ll | FileCheck %s --check-prefix=IR
// RUN: opt -O2 -disable-output -pass-remarks-analysis=dse %t.ll 2>&1 | grep 'wipes a local buffer' | count 1

void *memset(void *, int, unsigned long);
void explicit_bzero(void *, unsigned long);
void use(char *);

// CHECK:      wiped-buffer.c:[[#@LINE+8]]:3: warning: in `wipes`, this memset wipes a local buffer, and dse deleted it
// CHECK-NEXT: memset(key, 0, sizeof key);
// CHECK:      hint: to clear a secret, call `explicit_bzero` or `memset_explicit`
// IR-LABEL: @wipes(
// IR-NOT: call void @llvm.memset
void wipes(void) {
  char key[256];
  use(key);
  memset(key, 0, sizeof key);
}

// IR-LABEL: @follows_the_hint(
// IR: call void @explicit_bzero
void follows_the_hint(void) {
  char key[256];
  use(key);
  explicit_bzero(key, sizeof key);
}

// IR-LABEL: @only_initializes(
// IR-NOT: i8 0, i64 256
// IR: i8 1, i64 256
void only_initializes(void) {
  char key[256];
  use(key);
  memset(key, 0, sizeof key);
  memset(key, 1, sizeof key);
  use(key);
}
