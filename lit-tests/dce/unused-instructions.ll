; RUN: opt -S -passes=dce %s | FileCheck %s

declare i32 @pure() nounwind willreturn memory(none)
declare i32 @may_not_return() nounwind memory(none)

; CHECK-LABEL: @erases_a_chain(
; CHECK-NEXT: ret void
define void @erases_a_chain(ptr %p) {
  %a = load i32, ptr %p
  %b = call i32 @pure()
  %sum = add i32 %a, %b
  ret void
}

; CHECK-LABEL: @keeps_effects(
; CHECK-NEXT: load volatile
; CHECK-NEXT: call i32 @may_not_return
; CHECK-NEXT: ret void
define void @keeps_effects(ptr %p) {
  %a = load volatile i32, ptr %p
  %b = call i32 @may_not_return()
  %sum = add i32 %a, %b
  ret void
}
