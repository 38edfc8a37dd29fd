; RUN: opt -S -passes='require<points-to>,devirtualize' -verify-each -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='require<points-to>,devirtualize' -points-to-context=call:1 %s | FileCheck --check-prefix=CONTEXT %s

@one = internal global ptr null
@two = internal global ptr @first
@public = global ptr @first

define internal void @first() {
  ret void
}

define internal void @second() {
  ret void
}

define void @install() {
  store ptr @second, ptr @one
  store ptr @second, ptr @two
  ret void
}

; CHECK-LABEL: @resolves_the_only_target(
; CHECK: call void @second()
define void @resolves_the_only_target() {
  %f = load ptr, ptr @one
  call void %f()
  ret void
}

; CHECK-LABEL: @keeps_two_targets(
; CHECK: call void %f()
define void @keeps_two_targets() {
  %f = load ptr, ptr @two
  call void %f()
  ret void
}

; CHECK-LABEL: @keeps_what_other_modules_may_set(
; CHECK: call void %f()
define void @keeps_what_other_modules_may_set() {
  %f = load ptr, ptr @public
  call void %f()
  ret void
}

; CHECK-LABEL: @keeps_a_checked_call(
; CHECK: call void %f()
define void @keeps_a_checked_call() {
  %f = load ptr, ptr @one
  call void %f() [ "kcfi"(i32 7) ]
  ret void
}

define internal void @left(i32 %x) {
  ret void
}

define internal void @right(i32 %x) {
  ret void
}

define internal ptr @same(ptr %f) {
  ret ptr %f
}

; CHECK-LABEL: @needs_context(
; CHECK: call void %f(i32 1)
; CONTEXT-LABEL: @needs_context(
; CONTEXT: call void @left(i32 1)
; CONTEXT: call void @right(i32 2)
define void @needs_context() {
  %f = call ptr @same(ptr @left)
  %g = call ptr @same(ptr @right)
  call void %f(i32 1)
  call void %g(i32 2)
  ret void
}
