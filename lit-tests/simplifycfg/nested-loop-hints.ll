; RUN: opt -S -passes=simplifycfg -verify-each %s | FileCheck %s

; The inner loop must end, but the outer one may run for ever. Each keeps its own header and its own latch.

declare i1 @test() memory(none)

; CHECK-LABEL: @keeps_loops_apart(
; CHECK: {{^}}outer:
; CHECK: br i1 %again, label %inner, label %latch, !llvm.loop
; CHECK: {{^}}latch:
; CHECK-NEXT: br label %outer{{$}}
define void @keeps_loops_apart() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %again = call i1 @test()
  br i1 %again, label %inner, label %latch, !llvm.loop !0
latch:
  br label %outer
}

; CHECK-LABEL: @bypasses_latch_without_hints(
; CHECK: br i1 %again, label %inner, label %outer
define void @bypasses_latch_without_hints() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %again = call i1 @test()
  br i1 %again, label %inner, label %latch
latch:
  br label %outer
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
