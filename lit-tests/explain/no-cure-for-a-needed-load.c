// A callee that writes the same field gets the blame, and no cure is offered. Its twin writes another field.
// RUN: %{cc} %s | opt -O2 -disable-output -explain=needed -explain-limit=9 -explain-top 2>&1 | FileCheck %s --implicit-check-not=hint: --implicit-check-not=cure,
// RUN: %{cc} %s | opt -O2 -disable-output -explain=twin -explain-top 2>&1 | FileCheck %s --check-prefix=TWIN
struct state { int depth, other; };
extern struct state *current;
__attribute__((noinline)) void enter(void) { current->depth++; }
void log_it(void);

// CHECK: note: `enter` writes the same field here
// CHECK: Obstacles keep 0.0% that might go
int needed(struct state *s) {
  int before = s->depth;
  enter();
  return s->depth - before;
}

// TWIN: this call of `log_it` keeps 1 load
// TWIN: cure, removes {{.*}}: declare `s` of `twin` `restrict`
int twin(struct state *s) {
  int before = s->other;
  log_it();
  return s->other - before;
}
