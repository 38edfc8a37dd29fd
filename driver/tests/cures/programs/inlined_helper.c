// declare `table` of `fill` `restrict`
#include <stdio.h>
struct table { unsigned *slots, mask, seed; };

static inline void insert(struct table *into, unsigned key) {
  unsigned at = (key * into->seed) & into->mask;
  into->slots[at] += key;
}

__attribute__((noinline))
void fill(struct table *table, unsigned key) { // => void fill(struct table *restrict table, unsigned key) {
  for (; key != 1; key = key % 2 ? 3 * key + 1 : key / 2) insert(table, key);
}

int main(void) {
  static unsigned slots[256];
  struct table table = {slots, 255, 2654435761u};
  for (unsigned key = 2; key < 3000; key++) fill(&table, key);
  printf("%u\n", slots[7]);
}
