// declare `weight` `__attribute__((pure))`
#include <stdio.h>
int weight(int); // => int weight(int) __attribute__((pure));
struct range { int low, high, step; };

__attribute__((noinline))
long total(const struct range *range) {
  long sum = 0;
  for (int n = range->low; n < range->high; n += range->step) sum += weight(n);
  return sum;
}

int main(void) {
  struct range range = {0, 300000, 3};
  printf("%ld\n", total(&range));
}
