; A load that may go through null cannot move to a caller in which that is undefined.
; RUN: opt -S -passes=argpromotion %s | FileCheck %s

; CHECK-LABEL: define i32 @f(
; CHECK-NOT: load
; CHECK: call i32 @get(ptr null)

define internal i32 @get(ptr %p) null_pointer_is_valid noinline {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @f() {
  %r = call i32 @get(ptr null)
  ret i32 %r
}
