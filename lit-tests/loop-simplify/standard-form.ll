; RUN: opt -S -passes=loop-simplify -verify-each %s | FileCheck %s

declare void @may_throw()
declare i32 @personality(...)

; CHECK-LABEL: @adds_all_three(
; CHECK: br i1 %a, label %loop.preheader, label %exit
; CHECK: loop:
; CHECK-NEXT: %i = phi i32 [ 0, %loop.preheader ], [ %i.ph, %loop.backedge ]
; CHECK: br i1 %c, label %loop.backedge, label %exit.loopexit{{$}}
; CHECK: loop.backedge:
; CHECK-NEXT: %i.ph = phi i32 [ 1, %loop ], [ 2, %latch ]
; CHECK-NEXT: br label %loop, !llvm.loop
define void @adds_all_three(i1 %a, i1 %b, i1 %c) {
entry:
  br i1 %a, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ 1, %loop ], [ 2, %latch ]
  br i1 %b, label %loop, label %latch, !llvm.loop !0
latch:
  br i1 %c, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @copies_a_shared_landing_pad(
; CHECK-COUNT-2: landingpad
; CHECK: pad:
; CHECK-NEXT: [[CAUGHT:%.*]] = phi { ptr, i32 }
; CHECK-NEXT: resume { ptr, i32 } [[CAUGHT]]
define void @copies_a_shared_landing_pad() personality ptr @personality {
entry:
  invoke void @may_throw() to label %loop unwind label %pad
loop:
  invoke void @may_throw() to label %loop unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

; CHECK-LABEL: @leaves_an_indirect_entry(
; CHECK: indirectbr ptr %target, [label %loop, label %exit]
define void @leaves_an_indirect_entry(ptr %target) {
entry:
  indirectbr ptr %target, [label %loop, label %exit]
loop:
  br label %loop
exit:
  ret void
}

!0 = distinct !{!0}
