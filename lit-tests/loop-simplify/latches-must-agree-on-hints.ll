; RUN: opt -S -passes=loop-simplify -verify-each %s | FileCheck %s

; A loop may run for ever along a back edge that does not say that it must end.

; CHECK-LABEL: @one_latch_has_none(
; CHECK-NOT: !llvm.loop
define void @one_latch_has_none(i1 %a, i1 %b) {
entry:
  br label %loop
loop:
  br i1 %a, label %loop, label %latch
latch:
  br i1 %b, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @latches_differ(
; CHECK-NOT: !llvm.loop
define void @latches_differ(i1 %a, i1 %b) {
entry:
  br label %loop
loop:
  br i1 %a, label %loop, label %latch, !llvm.loop !2
latch:
  br i1 %b, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @latches_agree(
; CHECK-NOT: !llvm.loop
; CHECK: br label %loop, !llvm.loop
define void @latches_agree(i1 %a, i1 %b) {
entry:
  br label %loop
loop:
  br i1 %a, label %loop, label %latch, !llvm.loop !0
latch:
  br i1 %b, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2}
