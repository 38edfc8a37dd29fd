; One call that may unwind, or one arm of a select, takes an attribute away.
; RUN: opt -S -passes=function-attrs %s | FileCheck %s

@global = global i32 0

declare void @quiet() nounwind
declare void @may_throw()

; CHECK: define void @calls_quiet() [[QUIET:#[0-9]+]] {
define void @calls_quiet() {
  call void @quiet()
  ret void
}

; CHECK: define void @calls_may_throw() [[THROWS:#[0-9]+]] {
define void @calls_may_throw() {
  call void @may_throw()
  ret void
}

; CHECK: define void @writes_either_argument({{.*}}) [[ARGUMENTS:#[0-9]+]] {
define void @writes_either_argument(i1 %c, ptr %p, ptr %q) {
  %either = select i1 %c, ptr %p, ptr %q
  store i32 1, ptr %either
  ret void
}

; CHECK: define void @writes_argument_or_global({{.*}}) [[ANY:#[0-9]+]] {
define void @writes_argument_or_global(i1 %c, ptr %p) {
  %either = select i1 %c, ptr %p, ptr @global
  store i32 1, ptr %either
  ret void
}

; CHECK-DAG: attributes [[QUIET]] = { nounwind memory({{.*}}) }
; CHECK-DAG: attributes [[THROWS]] = { memory({{.*}}) }
; CHECK-DAG: attributes [[ARGUMENTS]] = { {{.*}}memory(argmem: write) }
; CHECK-DAG: attributes [[ANY]] = { {{.*}}memory(write{{.*}}) }
