; The loop may spin for ever on %c, whose back edge has no hint. Merged with the test of %d it must not gain one.
; RUN: opt -S -passes='simplifycfg<speculate-blocks>,loop-deletion' %s | FileCheck %s

; CHECK: head:
; CHECK: br i1

define void @f(i1 %c, i1 %d, i1 %e, i32 %k) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%n, %body], [%n, %next]
  br i1 %e, label %div, label %body
div:
  %q = udiv i32 %i, %k
  br label %body
body:
  %n = phi i32 [%i, %head], [%q, %div]
  br i1 %c, label %head, label %next
next:
  br i1 %d, label %head, label %out, !llvm.loop !0
out:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
