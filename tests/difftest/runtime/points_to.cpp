// Checks points-to sets against the addresses that a program touches. points_to.py adds the calls.

#include <cstdint>
#include <cstdio>
#include <map>
#include <set>

namespace {

constexpr int64_t OUTSIDE = 0, ANY_OFFSET = int64_t(1) << 40;

struct Object {
  uintptr_t end;
  int64_t site;
  bool has_escaped;
};

// By start. An object stays until another takes its bytes.
std::map<uintptr_t, Object> objects;
std::set<int64_t> reported;

} // namespace

extern "C" {

void sets_announce(const void *address, uint64_t size, int64_t site, int64_t has_escaped) {
  uintptr_t start = reinterpret_cast<uintptr_t>(address), end = start + size;
  for (auto next = objects.lower_bound(end); next != objects.begin() && std::prev(next)->second.end > start;)
    objects.erase(std::prev(next));
  objects[start] = {end, site, has_escaped != 0};
}

// `set` holds `count` pairs of a site and an offset.
void sets_check(const void *pointer, const int64_t *set, int64_t count, int64_t claim) {
  uintptr_t address = reinterpret_cast<uintptr_t>(pointer), start = address;
  Object object = {0, OUTSIDE, true};
  if (auto next = objects.upper_bound(address); next != objects.begin() && std::prev(next)->second.end > address)
    start = std::prev(next)->first, object = std::prev(next)->second;
  for (; count > 0; count--, set += 2) {
    bool is_at_offset = set[1] == ANY_OFFSET || set[1] == int64_t(address - start);
    if (set[0] == OUTSIDE ? object.has_escaped : set[0] == object.site && is_at_offset)
      return;
  }
  if (reported.insert(claim).second)
    std::printf("wrong set %lld\n", static_cast<long long>(claim));
}
}
