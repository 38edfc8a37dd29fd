// write `__restrict` after the parameters of `Writer::put`
#include <cstdio>
struct Writer {
  unsigned char *data;
  unsigned long size, limit;
  __attribute__((noinline))
  void put(unsigned long value) { // => void put(unsigned long value) __restrict {
    for (; value; value /= 3) {
      data[size] = value % 3;
      size = size + 1 == limit ? 0 : size + 1;
    }
  }
};

int main() {
  static unsigned char data[999];
  Writer writer{data, 0, sizeof data};
  for (unsigned long n = 1; n < 5000; n++) writer.put(n * 0x9e3779b97f4a7c15);
  std::printf("%lu %d\n", writer.size, data[5]);
}
