// declare `counts` of `tally` `__restrict`
#include <cstdio>
#include <vector>

__attribute__((noinline))
void tally(std::vector<unsigned char> &counts, unsigned state) { // => void tally(std::vector<unsigned char> &__restrict counts, unsigned state) {
  for (; state % 1000 != 1; state = state * 1103515245 + 12345) counts[state % counts.size()]++;
}

int main() {
  std::vector<unsigned char> counts(97);
  for (unsigned seed = 0; seed < 200; seed++) tally(counts, seed * 7919);
  std::printf("%d\n", counts[3]);
}
