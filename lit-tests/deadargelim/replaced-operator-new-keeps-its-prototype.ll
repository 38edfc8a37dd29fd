; RUN: opt -S -passes=deadargelim %s | FileCheck %s

declare noalias ptr @malloc(i64)

; A `new` expression calls `operator new` as a `builtin`, which is known by its prototype.
; CHECK: define internal ptr @_Znwm(i64 %size)
define internal ptr @_Znwm(i64 %size) nobuiltin noinline {
  %page = call ptr @malloc(i64 4096)
  ret ptr %page
}

; CHECK-LABEL: @keeps_argument_of_builtin_call(
; CHECK-NEXT: call ptr @_Znwm(i64 8)
define ptr @keeps_argument_of_builtin_call() {
  %p = call ptr @_Znwm(i64 8) builtin
  ret ptr %p
}

; Called by name, it is a function like any other.
; CHECK: define internal ptr @_Znam()
define internal ptr @_Znam(i64 %size) nobuiltin noinline {
  %page = call ptr @malloc(i64 4096)
  ret ptr %page
}

; CHECK-LABEL: @drops_argument_of_plain_call(
; CHECK-NEXT: call ptr @_Znam()
define ptr @drops_argument_of_plain_call() {
  %p = call ptr @_Znam(i64 8)
  ret ptr %p
}
