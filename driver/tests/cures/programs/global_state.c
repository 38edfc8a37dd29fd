// `scale`
#include <stdio.h>
int scale = 3;
struct node { struct node *next; int *value; };

__attribute__((noinline))
void rescale(struct node *node) { // => void rescale(struct node *node) { int local_scale = scale;
  for (; node; node = node->next) *node->value = *node->value * scale % 1001; // => for (; node; node = node->next) *node->value = *node->value * local_scale % 1001;
}

int main(void) {
  static struct node nodes[500];
  static int values[500];
  for (int i = 0; i < 500; i++) values[i] = i, nodes[i] = (struct node){i < 499 ? &nodes[i + 1] : 0, &values[i]};
  for (int round = 0; round < 400; round++) rescale(nodes);
  printf("%d\n", values[77]);
}
