; A call is followed without a prototype and through a local alias, unless its types differ or the alias gets out.
; RUN: opt -disable-output -passes='print<points-to>' %s 2>&1 | FileCheck %s

@a = internal global i32 0
@b = internal global i32 0
@c = internal global i32 0
@d = internal global i32 0
@e = internal global i32 0
@local = internal alias ptr (ptr), ptr @behind_local
@stored = internal alias ptr (ptr), ptr @behind_stored
@visible = alias ptr (ptr), ptr @behind_visible
@table = global ptr @stored

define internal ptr @identity(ptr %p) {
  ret ptr %p
}

define internal ptr @mistyped(ptr %p) {
  ret ptr %p
}

define internal ptr @behind_local(ptr %p) {
  ret ptr %p
}

define internal ptr @behind_stored(ptr %p) {
  ret ptr %p
}

define internal ptr @behind_visible(ptr %p) {
  ret ptr %p
}

; CHECK-LABEL: Function: calls
; CHECK-NEXT: %without_prototype -> {@a}
; CHECK-NEXT: %with_other_types -> {outside}
; CHECK-NEXT: %by_local -> {@c}
; CHECK-NEXT: %by_stored -> {outside}
; CHECK-NEXT: %by_visible -> {outside}
define void @calls() {
  %without_prototype = call ptr (ptr, ...) @identity(ptr @a)
  %with_other_types = call ptr (i32, ...) @mistyped(i32 0, ptr @b)
  %by_local = call ptr @local(ptr @c)
  %by_stored = call ptr @stored(ptr @d)
  %by_visible = call ptr @visible(ptr @e)
  ret void
}
