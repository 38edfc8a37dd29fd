// `memopt-check run` passes on a program's output and status, before and after the passes, and the analyses hold.
// RUN: clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: sh -c '"$0" run "$1" word; echo status $?' memopt-check %t.ll | FileCheck %s
// RUN: opt -O2 -validate -check-analyses %t.ll -o %t.opt.ll 2>&1 | FileCheck %s --check-prefix=VALID
// RUN: sh -c '"$0" run "$1" word; echo status $?' memopt-check %t.opt.ll | FileCheck %s
// RUN: not memopt-check run --steps=10 %t.ll 2>&1 | FileCheck %s --check-prefix=STEPS

// CHECK: 45 6 2.50 jumped 2
// CHECK-NEXT: status 7
// VALID: validate: no difference found in
// VALID: analyses:
// STEPS: steps

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; int value; };
struct wide { double parts[5]; };
static jmp_buf back;

static int sum(int count, ...) {
  va_list list;
  va_start(list, count);
  int total = 0;
  while (count--) total += va_arg(list, int);
  va_end(list);
  return total;
}

double last(struct wide copy) { return copy.parts[4] /= 2; }

int main(int argc, char **argv) {
  struct node *head = 0;
  for (int i = 0; i < 10; i++) {
    struct node *node = malloc(sizeof *node);
    if (!node) return 1;
    *node = (struct node){head, i};
    head = node;
  }
  volatile int total = 0;
  for (struct node *next; head; head = next) {
    total += head->value;
    next = head->next;
    free(head);
  }
  if (!setjmp(back)) longjmp(back, 1);
  printf("%d %d %.2f %s %d\n", total, sum(3, 1, 2, 3), last((struct wide){.parts[4] = 5}), "jumped", argc);
  return 7;
}
