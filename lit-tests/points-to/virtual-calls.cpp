// A constructor replaces its base's table of virtual functions, in a block that is allocated once.
// RUN: clang -O0 -Xclang -disable-O0-optnone -fno-discard-value-names -S -emit-llvm %s -o %t
// RUN: opt -disable-output -aa-pipeline=default,sfs-aa -points-to-context=clone \
// RUN:   -passes='internalize,function(mem2reg),print<points-to>' %t 2>&1 | FileCheck %s

int a, b, c;

struct Base {
  virtual void take(int *base) { *base = 1; }
};
struct Derived : Base {
  void take(int *derived) override { *derived = 2; }
};

// The blocks of the loop are one object, so its call may enter either function.
// CHECK-DAG: %base -> {@a, @c}
// CHECK-DAG: %derived -> {@b, @c}
int main(int count, char **) {
  Base *first = new Base;
  first->take(&a);
  Base *second = new Derived;
  second->take(&b);
  while (count--) {
    Base *each = new Derived;
    each->take(&c);
  }
}
