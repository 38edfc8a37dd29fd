// Prints "3 14 6 2", by way of much of what C needs from the IR.
int printf(const char *, ...);

struct point { int x : 5; unsigned y : 9; long double weight; };
enum wide { LOW = -1, HIGH = 1LL << 40 };
static _Thread_local _Atomic int calls;
static const char *const formats[] = {"%d %d ", "%d %d\n"};

static int jump(int way) {
  static void *const targets[] = {&&first, &&second};
  goto *targets[way & 1];
first:
  return 1;
second:
  return 2;
}

__attribute__((noinline)) int sum(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int total = 0;
  while (count--) total += __builtin_va_arg(list, int);
  __builtin_va_end(list);
  calls++;
  return total;
}

__attribute__((noinline)) void widen(struct point *point, enum wide by) {
  point->y += by == HIGH ? 10 : point->weight;
  __asm__ volatile("" : : "r"(point) : "memory");
}

int main(int count, char **words) {
  struct point point = {3, 4, 0.5L};
  widen(&point, HIGH);
  printf(formats[0], point.x, point.y);
  int total = sum(3, 1, 2, 3);
  printf(formats[1], total, jump(calls));
}
