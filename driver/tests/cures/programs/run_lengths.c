// declare `out` of `encode` `restrict`
#include <stdio.h>
struct buffer { char *data; size_t size, capacity; };

__attribute__((noinline))
void encode(struct buffer *out, const char *text) { // => void encode(struct buffer *restrict out, const char *text) {
  while (*text) {
    char run = 0, first = *text;
    for (; *text == first && run < 3; text++) run++;
    if (out->size + 2 > out->capacity) out->size = 0;
    out->data[out->size++] = run;
    out->data[out->size++] = first;
  }
}

int main(void) {
  static char text[4001], data[1000];
  for (int i = 0; i < 4000; i++) text[i] = 'a' + i * i % 7;
  struct buffer out = {data, 0, sizeof data};
  for (int round = 0; round < 100; round++) encode(&out, text);
  printf("%zu %d\n", out.size, data[17]);
}
