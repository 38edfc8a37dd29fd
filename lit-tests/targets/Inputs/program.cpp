// A little of everything that makes a target's IR its own. It needs no headers, so it compiles for any triple.
namespace std {
template <class Result, class... Args> struct coroutine_traits { using promise_type = typename Result::promise_type; };
template <class Promise = void> struct coroutine_handle {
  static coroutine_handle from_address(void *) noexcept;
  operator coroutine_handle<>() const noexcept;
};
template <> struct coroutine_handle<void> { static coroutine_handle from_address(void *) noexcept; };
}

struct Pause {
  bool await_ready() noexcept;
  void await_suspend(std::coroutine_handle<>) noexcept;
  void await_resume() noexcept;
};
struct Task {
  struct promise_type {
    Task get_return_object();
    Pause initial_suspend();
    Pause final_suspend() noexcept;
    void return_void();
    void unhandled_exception();
  };
};
void use(const void *);
#ifndef __AMDGPU__ // clang 22 cannot compile a coroutine for it.
Task count(int n) {
  for (int i = 0; i < n; i++) {
    use(&i);
    co_await Pause{};
  }
}
#endif

struct Base { virtual ~Base(); virtual int get() const = 0; };
struct Big { long words[9]; char tag : 3; };
struct Derived final : Base { Big big{}; int get() const override { return big.tag; } };
enum class Color : unsigned char { Red, Green = 200 };
typedef float Lanes __attribute__((vector_size(16)));
#ifndef __AMDGPU__ // clang 22 emits invalid IR for a thread-local variable there.
thread_local
#endif
    int counter = 3;

template <class T> T twice(T value) { return value + value; }
Big by_value(Big big) { big.words[2] = twice(big.words[1]); return big; }
Lanes shuffle(Lanes a, Lanes b) { return __builtin_shufflevector(a * b, twice(b), 0, 5, 2, 7); }
long double wide(long double x) { return x * 0.1L + __builtin_fabs(x); }
int atomics(int *p) { return __atomic_fetch_add(p, 1, __ATOMIC_ACQ_REL) + __sync_val_compare_and_swap(p, 1, 2); }

int cleanups(Color color) {
  Derived derived;
  static Derived shared;
#ifdef __cpp_exceptions
  try {
    use(&derived);
    if (color == Color::Green) throw 4;
  } catch (int code) {
    return code;
  } catch (...) {
    use(&shared);
    throw;
  }
#endif
  return derived.get() + counter++;
}

int sum(int *values, int n, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, n);
  int total = __builtin_va_arg(list, int);
  __builtin_va_end(list);
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++) total += values[i];
  return total;
}

__attribute__((optnone, noinline)) int untouched(int x) { int y = x; y = 2; return y; }
