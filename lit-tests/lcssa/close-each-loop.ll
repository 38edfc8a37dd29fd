; RUN: opt -S -passes=lcssa -verify-each %s | FileCheck %s

; CHECK-LABEL: @leaves_two_loops(
; CHECK: latch:
; CHECK-NEXT: %v.lcssa = phi i32 [ %v, %inner ]
; CHECK: exit:
; CHECK-NEXT: %v.lcssa.lcssa = phi i32 [ %v.lcssa, %latch ]
; CHECK-NEXT: ret i32 %v.lcssa.lcssa
define i32 @leaves_two_loops(ptr %p, i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %v = load i32, ptr %p
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @adds_no_phi_for_a_value_from_outside(
; CHECK-NOT: phi
define i32 @adds_no_phi_for_a_value_from_outside(ptr %p, i1 %c) {
entry:
  %v = load i32, ptr %p
  br label %loop
loop:
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %v
}
