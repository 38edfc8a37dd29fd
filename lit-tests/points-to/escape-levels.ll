; RUN: opt -disable-output -passes='print<escape>' %s 2>&1 | FileCheck %s

@kept = internal global ptr null
declare ptr @malloc(i64)
declare void @outside(ptr)

; CHECK-LABEL: Escape analysis for function: f
; CHECK-NEXT: %box: does not escape
; CHECK-NEXT: %lent: escapes globally
; CHECK-NEXT: %boxed: does not escape
; CHECK-NEXT: %in_lent: escapes globally
; CHECK-NEXT: %in_global: escapes globally
; CHECK-NEXT: %in_argument: escapes to the caller
; CHECK-NEXT: %returned: escapes to the caller
define internal ptr @f(ptr %out) {
  %box = alloca ptr
  %lent = alloca ptr
  %boxed = call ptr @malloc(i64 8)
  store ptr %boxed, ptr %box
  %in_lent = call ptr @malloc(i64 8)
  store ptr %in_lent, ptr %lent
  call void @outside(ptr %lent)
  %in_global = call ptr @malloc(i64 8)
  store ptr %in_global, ptr @kept
  %in_argument = call ptr @malloc(i64 8)
  store ptr %in_argument, ptr %out
  %returned = call ptr @malloc(i64 8)
  ret ptr %returned
}

define void @caller() {
  %out = alloca ptr
  call ptr @f(ptr %out)
  ret void
}
