; RUN: opt -S -passes=ipsccp -verify-each %s | FileCheck %s

; CHECK-LABEL: @local(
; CHECK-NEXT: mul i32 %x, 8
; CHECK-LABEL: @has_other_callers(
; CHECK-NEXT: mul i32 %x, %by
define internal i32 @local(i32 %x, i32 %by) {
  %r = mul i32 %x, %by
  ret i32 %r
}
define i32 @has_other_callers(i32 %x, i32 %by) {
  %r = mul i32 %x, %by
  ret i32 %r
}
define i32 @exact() {
  ret i32 5
}
define weak i32 @replaceable() {
  ret i32 5
}

; CHECK-LABEL: @caller(
; CHECK: add i32 5, %b
define i32 @caller() {
  call i32 @local(i32 1, i32 8)
  call i32 @local(i32 2, i32 8)
  call i32 @has_other_callers(i32 2, i32 8)
  %a = call i32 @exact()
  %b = call i32 @replaceable()
  %sum = add i32 %a, %b
  ret i32 %sum
}
