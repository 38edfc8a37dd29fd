/* Compresses generated prose, decompresses it and compares. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "bzlib.h"

enum { SIZE = 400000 };
static char text[SIZE], packed[SIZE], unpacked[SIZE];

void bz_internal_error(int code) { exit(code); }

int main(void) {
  static const char *const words[] = {"load ", "store ", "copy ", "the ", "a ", "pointer ", "never ", "reads ", "loop.\n"};
  unsigned seed = 1, length = 0, packed_length = SIZE, unpacked_length = SIZE;
  while (length < SIZE - 32) {
    seed = seed * 1664525 + 1013904223;
    length += seed >> 28 ? sprintf(text + length, "%s", words[(seed >> 8) % 9]) : sprintf(text + length, "%u ", seed >> 12);
  }
  int status = BZ2_bzBuffToBuffCompress(packed, &packed_length, text, length, 2, 0, 0);
  status |= BZ2_bzBuffToBuffDecompress(unpacked, &unpacked_length, packed, packed_length, 0, 0);
  printf("%u %u %u %d\n", length, packed_length, unpacked_length, memcmp(text, unpacked, length));
  return status;
}
