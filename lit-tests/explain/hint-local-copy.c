// RUN: %{cc} %s | opt -O2 -switch-off=loop-versioning-licm -explain 2>%t | FileCheck %s --check-prefix=STAYS
// RUN: FileCheck %s --implicit-check-not=restrict < %t
// RUN: %{cc} %s -DAPPLIED | opt -O2 -switch-off=loop-versioning-licm | FileCheck %s --check-prefix=GOES

struct Buffer { char *bytes; int sum; };
struct Buffer *current(void);

// CHECK-DAG: note: one has a character or union type, which may alias any other
// CHECK-DAG: note: `buffer` is returned by this call, and may come from outside the module
// CHECK-DAG: hint: if the value cannot change in between, read it once into a local variable
// CHECK-DAG: hint: if nothing in between needs the value, keep it in a local variable and store it once
// STAYS: phi
// STAYS: load ptr
// STAYS: store i32
// STAYS: br i1
// GOES:     phi
// GOES-NOT: {{load ptr|store i32}}
// GOES:     br i1
void fill(int n) {
  struct Buffer *buffer = current();
  int i = 0;
#ifdef APPLIED
  char *bytes = buffer->bytes;
  int sum;
  do bytes[i] = 0, sum = i; while (++i < n);
  buffer->sum = sum;
#else
  do buffer->bytes[i] = 0, buffer->sum = i; while (++i < n);
#endif
}
