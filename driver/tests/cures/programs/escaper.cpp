// `options.quote`
#include <cstdio>
#include <cstring>
struct Options { char quote, escape; };
Options options{'"', '\\'};

__attribute__((noinline))
char *escape(char **cursor, const char *text) { // => char *escape(char **cursor, const char *text) { auto quote = options.quote;
  char *out = *cursor;
  for (char next; (next = *text); text++) {
    if (next == options.quote) *out++ = '^'; // => if (next == quote) *out++ = '^';
    *out++ = next;
  }
  return out;
}

int main() {
  static char text[3001], data[7000];
  for (int i = 0; i < 3000; i++) text[i] = ' ' + i * 31 % 90;
  char *start = data, *end = data;
  for (int round = 0; round < 100; round++) end = escape(&start, text);
  std::printf("%ld\n", end - data);
}
