// Calls each generated function with several argument sets, and prints a checksum of all that it did.
//
// The optimizer never sees this file. generator/function.py relies on the promises made at `Function`.

#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <initializer_list>

namespace {

constexpr int OBJECT_BYTES = 32;

struct alignas(8) Object {
  unsigned char bytes[OBJECT_BYTES];
};

// p, q    32 bytes each, aligned to 8 and to 4. They may overlap each other, `inner` and @shared.
// inner   8 bytes: one of the two Inner members of the Outer at p, or apart from that Outer.
// own     32 bytes that nothing else reaches. Sometimes it is @lent.
// maybe   8 bytes that may overlap p and q if bit 0 of x is set, else null.
// frozen  32 bytes that nothing else reaches, writable only if bit 1 of x is set.
using Function = uint64_t(void *p, void *q, void *inner, void *own, void *maybe, void *frozen, Object copy,
                          uint64_t x, uint64_t y);

enum Flags : uint64_t { OWN_DEAD_ON_UNWIND = 1, OWN_DEAD_ON_RETURN = 2 };

struct Case {
  const char *name;
  Function *function;
  uint64_t flags;
};

struct Globals {
  unsigned char *shared, *guarded, *lent;
  void **slot;
  uint32_t *lock;
  uint64_t (*swap_hidden)(uint64_t);
};

// Offsets of p, q and inner in the arena. A negative one stands for @shared.
constexpr struct Placement {
  int p, q, inner;
} PLACEMENTS[] = {{0, 32, 64}, {0, 0, 8},  {0, 4, 24},   {8, 4, 16},  {-1, 0, 8},  {0, -1, 8},
                  {0, 8, 32},  {8, 0, 32}, {-1, -1, 64}, {16, 0, 24}, {0, 16, 24}, {0, 0, 40}};

enum class Ending { Returned, Unwound, Left, Stopped };

const Object READ_ONLY = {{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4, 3, 3, 8, 3}};
alignas(16) unsigned char arena[80], own_buffer[OBJECT_BYTES], thawed[OBJECT_BYTES];
const Globals *globals;
uint64_t checksum, random_state, volatile_accesses;
std::jmp_buf way_out;

uint64_t scramble(uint64_t value) {
  value *= 0x9e3779b97f4a7c15;
  return value ^ value >> 29;
}

uint64_t next_random() { return scramble(scramble(++random_state)); }

void fold(uint64_t value) { checksum = scramble(checksum + value + 1); }

void fold_bytes(const void *start, uint64_t size) {
  for (uint64_t i = 0; i < size; i++)
    fold(static_cast<const unsigned char *>(start)[i]);
}

void randomize(unsigned char *start, int size) {
  for (int i = 0; i < size; i++)
    start[i] = next_random();
}

template <class Call> Ending run_to_end(Call call) {
  if (int ending = setjmp(way_out))
    return Ending(ending);
  try {
    fold(call());
    return Ending::Returned;
  } catch (int) {
    return Ending::Unwound;
  }
}

void run_once(const Case &test, Placement placement, int round) {
  auto place = [](int offset) { return offset < 0 ? globals->shared : arena + offset; };
  unsigned char *p = place(placement.p), *q = place(placement.q), *own = round & 1 ? globals->lent : own_buffer;
  Object copy;
  randomize(arena, sizeof arena);
  for (unsigned char *object : {globals->shared, globals->guarded, own, thawed, copy.bytes})
    randomize(object, OBJECT_BYTES);
  *globals->slot = arena + 16;
  *globals->lock = 0;
  globals->swap_hidden(next_random());
  volatile_accesses = 0;

  uint64_t x = next_random(), y = next_random();
  void *maybe = x & 1 ? arena + 8 : nullptr;
  void *frozen = x & 2 ? thawed : const_cast<unsigned char *>(READ_ONLY.bytes);
  Ending ending = run_to_end([&] { return test.function(p, q, place(placement.inner), own, maybe, frozen, copy, x, y); });

  fold(uint64_t(ending));
  fold(volatile_accesses);
  // Memory counts only where the IR has to assume that someone looks at it.
  if (ending == Ending::Stopped)
    return;
  fold_bytes(arena, sizeof arena);
  fold_bytes(globals->shared, OBJECT_BYTES);
  fold_bytes(globals->guarded, OBJECT_BYTES);
  fold(globals->swap_hidden(0));
  if (ending == Ending::Left)
    return;
  fold_bytes(thawed, OBJECT_BYTES);
  uint64_t dead = ending == Ending::Unwound ? OWN_DEAD_ON_UNWIND | OWN_DEAD_ON_RETURN : OWN_DEAD_ON_RETURN;
  if (!(test.flags & dead))
    fold_bytes(own, OBJECT_BYTES);
}

} // namespace

extern "C" {

void observe(uint64_t value) { fold(value); }
void observe_bytes(const void *start, uint64_t size) { fold_bytes(start, size); }
void call_back(uint64_t (*callback)(uint64_t), uint64_t value) { fold(callback(value)); }

void throw_if(bool condition) {
  if (condition)
    throw 0;
}

void leave_if(bool condition) {
  if (condition)
    std::longjmp(way_out, int(Ending::Left));
}

void stop_if(bool condition) {
  if (condition)
    std::longjmp(way_out, int(Ending::Stopped));
}

// Calls to the next two are added after optimization, by expose.sed.
void count_volatile() { volatile_accesses++; }

void other_thread() {
  fold_bytes(globals->guarded, OBJECT_BYTES);
  for (int i = 0; i < OBJECT_BYTES; i++)
    globals->guarded[i] += 37;
  ++*globals->lock;
}

void run_cases(const Case *cases, uint64_t count, const Globals *module_globals) {
  // A crash should end the run at once, without lli's slow stack trace.
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP})
    std::signal(number, SIG_DFL);
  globals = module_globals;
  for (uint64_t i = 0; i < count; i++) {
    // A function's inputs depend on its name alone, so that it fails in the same way in a module of its own.
    checksum = 0;
    fold_bytes(cases[i].name, std::strlen(cases[i].name));
    random_state = checksum;
    int round = 0;
    for (int repeat = 0; repeat < 2; repeat++, round++)
      for (Placement placement : PLACEMENTS)
        run_once(cases[i], placement, round++);
    std::printf("%s %016llx\n", cases[i].name, static_cast<unsigned long long>(checksum));
    std::fflush(stdout);
  }
}
}
