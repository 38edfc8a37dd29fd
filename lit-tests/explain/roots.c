// Each cause is followed to its root.
// RUN: %{cc} %s > %t.ll
// DEFINE: %{function} =
// DEFINE: %{check} = opt -passes='memory<O2>' -disable-output -explain=%{function} %t.ll 2>&1 | FileCheck %s --check-prefix=%{function}

void unknown(void);
int *kept;

// REDEFINE: %{function} = escapes
// RUN: %{check}
// escapes: roots.c:[[#@LINE+4]]:0: alloca of 4 bytes for `local` stays in `escapes`
// escapes: note: the address of `local` flows into this choice of pointers
// escapes: roots.c:[[#@LINE+3]]:8: note: `local` escapes here: its address is stored in `kept`
int escapes(int *other) {
  int local = 1;
  kept = other ? other : &local;
  unknown();
  return local;
}

// REDEFINE: %{function} = escapes_in_callee
// RUN: %{check}
// escapes_in_callee: note: `local` escapes here: `pass_on` may keep its address
// escapes_in_callee: note: `pass_on` passes it to `keep` here
// escapes_in_callee: note: `keep` stores it here
static void keep(int *p) { kept = p; }
static void pass_on(int *p) { keep(p); }
void escapes_in_callee(void) {
  int local;
  pass_on(&local);
}

// REDEFINE: %{function} = through_callees
// RUN: %{check}
// through_callees: note: but this call may write it
// through_callees: note: `outer` calls `inner` here
// through_callees: note: `inner` writes `count` here
// through_callees-NEXT: { count++; }
static int count;
static void inner(void) { count++; }
static void outer(void) { inner(); }
int through_callees(void) {
  int before = count;
  outer();
  return before + count;
}

// REDEFINE: %{function} = weak_callee
// RUN: %{check}
// weak_callee: note: `hook` can be replaced at link time, so its body proves nothing
// weak_callee: note: `p` is an argument, and may come from outside the module
__attribute__((weak)) void hook(void) {}
int weak_callee(int *p) {
  *p = 1;
  hook();
  return *p;
}

// REDEFINE: %{function} = written_by_callee
// RUN: %{check}
// written_by_callee: == produced
// written_by_callee: note: `set_second` may write bytes 4..8 of its argument 1, which is based on `pair`
// written_by_callee: == passed-to-call
// written_by_callee: note: its address is passed to `set_second`
static void set_second(int *pair, int x) { pair[1] = x; }
int written_by_callee(int x) {
  int pair[2];
  set_second(pair, x);
  return pair[1];
}

// A callee that is known to write the bytes is no obstacle to hint about.
// REDEFINE: %{function} = meant_to_write
// RUN: %{check} --implicit-check-not=hint
// meant_to_write: == produced
int meant_to_write(int *pair, int x) {
  int old = pair[1];
  if (x) set_second(pair, x);
  set_second(pair, old);
  return pair[1];
}

// REDEFINE: %{function} = on_heap
// RUN: %{check}
// on_heap-DAG: note: `small` escapes here: its address is stored in `kept`
// on_heap-DAG: note: its size is not known to fit
void *malloc(unsigned long);
void *on_heap(unsigned long n) {
  int *small = malloc(4);
  kept = small;
  return malloc(n);
}

// REDEFINE: %{function} = copies
// RUN: %{check}
// copies:      == copies that stay, largest first
// copies:      4000 0 outlives {{.*}}roots.c:[[#@LINE+6]]:{{.*}} in `copies`
// copies-NEXT:  400 0 outlives {{.*}}roots.c:[[#@LINE+4]]:{{.*}} in `copies`
struct Small { int a[100]; };
struct Large { int a[1000]; };
void copies(struct Small *small, struct Large *large) {
  small[0] = small[1];
  large[0] = large[1];
}

// Deeper loops come first.
// REDEFINE: %{function} = nested
// RUN: %{check}
// nested: stays in `nested`, at loop depth 2
// nested: stays in `nested`, at loop depth 1
void nested(int *out, int *a, int *b) {
  for (int i = 0; i < 9; i++) {
    out[i] = *a;
    for (int j = 0; j < 9; j++) out[j] += *b;
  }
}
