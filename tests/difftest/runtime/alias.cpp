// Checks alias answers against the addresses that a function touches. alias.py adds the calls.

#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

struct Touch {
  uintptr_t start = 0, end = 0;
  bool written = false;
};

const char *function_name;
char *claims; // A square matrix: 'N' for NoAlias, 'M' for MustAlias, anything else for no claim.
std::vector<Touch> latest;

} // namespace

extern "C" {

void alias_enter(const char *name, char *matrix, uint32_t locations) {
  function_name = name;
  claims = matrix;
  latest.assign(locations, Touch());
}

// An answer speaks of one value of each pointer, so a new iteration forgets the pointers that it defines anew.
void alias_forget_from(uint32_t first) {
  for (size_t location = first; location < latest.size(); location++)
    latest[location] = Touch();
}

void alias_touch(uint32_t location, const void *address, uint32_t size, uint32_t is_write) {
  Touch &now = latest[location];
  now.start = reinterpret_cast<uintptr_t>(address);
  now.end = now.start + size;
  now.written |= is_write != 0;
  for (uint32_t other = 0; other < latest.size(); other++) {
    const Touch &then = latest[other];
    char &claim = claims[location * latest.size() + other];
    if (!then.end || (claim != 'N' && claim != 'M'))
      continue;
    bool overlap = now.start < then.end && then.start < now.end;
    if (claim == 'M' ? now.start != then.start : overlap && (now.written || then.written)) {
      std::printf("wrong %s %u %u\n", function_name, location, other);
      claim = '.';
    }
  }
}
}
