; RUN: opt -S -passes=adce -verify-each %s | FileCheck %s

; The loop itself stays, since it may be endless.
; CHECK-LABEL: @erases_an_unused_counter(
; CHECK: loop:
; CHECK-NEXT: br i1 %c, label %loop, label %exit
define void @erases_an_unused_counter(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @drops_a_branch_that_decides_nothing(
; CHECK-NOT: br i1
; CHECK: ret i32 0
define i32 @drops_a_branch_that_decides_nothing(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %v = phi i32 [ 1, %entry ], [ 2, %then ]
  ret i32 0
}

; CHECK-LABEL: @keeps_a_branch_that_decides_a_phi(
; CHECK: br i1 %c
define i32 @keeps_a_branch_that_decides_a_phi(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %v = phi i32 [ 1, %entry ], [ 2, %then ]
  ret i32 %v
}
