/* Solves for the heat in a plate by conjugate gradients, with the matrices and vectors behind pointers as numeric C has them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct vector { long length; double *values; };
struct sparse { long rows, *starts, *columns; double *values; };
struct solver { double step, turn, error; long iterations; };

struct vector vector_new(long length) { return (struct vector){length, calloc(length, sizeof(double))}; }

void multiply(struct vector *out, const struct sparse *matrix, const struct vector *in) {
  for (long row = 0; row < matrix->rows; row++) {
    out->values[row] = 0;
    for (long at = matrix->starts[row]; at < matrix->starts[row + 1]; at++)
      out->values[row] += matrix->values[at] * in->values[matrix->columns[at]];
  }
}

void dot(double *sum, const struct vector *a, const struct vector *b) {
  *sum = 0;
  for (long i = 0; i < a->length; i++) *sum += a->values[i] * b->values[i];
}

void combine(struct vector *out, const struct vector *a, const double *factor, const struct vector *b) {
  for (long i = 0; i < out->length; i++) out->values[i] = a->values[i] + *factor * b->values[i];
}

void solve(struct solver *solver, const struct sparse *matrix, struct vector *heat, struct vector *rest) {
  struct vector direction = vector_new(rest->length), image = vector_new(rest->length);
  combine(&direction, rest, &solver->turn, &direction);
  for (dot(&solver->error, rest, rest); solver->error > 1e-12; solver->iterations++) {
    double before = solver->error;
    multiply(&image, matrix, &direction);
    dot(&solver->step, &direction, &image);
    solver->step = before / solver->step;
    combine(heat, heat, &solver->step, &direction);
    solver->step = -solver->step;
    combine(rest, rest, &solver->step, &image);
    dot(&solver->error, rest, rest);
    solver->turn = solver->error / before;
    combine(&direction, rest, &solver->turn, &direction);
  }
  free(direction.values), free(image.values);
}

int main(int count, char **arguments) {
  long side = 99 + count, cells = side * side, used = 0;
  struct sparse plate = {cells, malloc((cells + 1) * sizeof(long)), malloc(5 * cells * sizeof(long)), malloc(5 * cells * sizeof(double))};
  struct vector heat = vector_new(cells), sources = vector_new(cells);
  for (long cell = 0; cell < cells; cell++) {
    long neighbours[] = {cell - side, cell % side ? cell - 1 : -1, cell, (cell + 1) % side ? cell + 1 : -1, cell + side};
    plate.starts[cell] = used;
    for (int i = 0; i < 5; i++)
      if (neighbours[i] >= 0 && neighbours[i] < cells) plate.columns[used] = neighbours[i], plate.values[used++] = i == 2 ? 4 : -1;
    sources.values[cell] = cell % 97 == 0;
  }
  plate.starts[cells] = used;
  struct solver solver = {0};
  solve(&solver, &plate, &heat, &sources);
  printf("%.4f %.4f\n", heat.values[cells / 2 + side / 2], heat.values[side + 1]);
  return 0;
}
