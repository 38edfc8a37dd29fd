// RUN: clang -target x86_64-unknown-linux-gnu -O2 -g -Xclang -disable-llvm-passes -S -emit-llvm -o - %s \
// RUN:   | opt -S -passes='default<O2>' | %llvm-opt -S -passes=verify 2>&1 | FileCheck %s --implicit-check-not=warning

// CHECK: store i32 {{.*}} !dbg [[AT:![0-9]+]]
// CHECK: [[AT]] = !DILocation(line: [[#@LINE+1]], {{.*}}inlinedAt:
static void set(int *p, int v) { *p = v; }
void caller(int *p) { set(p, 7); }
