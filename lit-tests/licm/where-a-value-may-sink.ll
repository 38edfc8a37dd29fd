; RUN: opt -S -passes=licm -verify-each %s | FileCheck %s

declare void @use(i32) memory(none) nounwind willreturn
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn

; A value that is used only after its loop is computed there.
; CHECK-LABEL: @sinks_to_exit(
; CHECK: exit:
; CHECK: mul
define i32 @sinks_to_exit() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = mul i32 %i, 3
  %next = add i32 %i, 1
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; Not in a coroutine, whose operands would have to be kept in the frame.
; CHECK-LABEL: @stays_in_coroutine(
; CHECK: %v = mul
; CHECK: exit:
define i32 @stays_in_coroutine() presplitcoroutine {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = mul i32 %i, 3
  %next = add i32 %i, 1
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; Nor out of a loop that asks to be left alone.
; CHECK-LABEL: @stays_in_disabled_loop(
; CHECK: %v = mul
; CHECK: exit:
define i32 @stays_in_disabled_loop() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = mul i32 %i, 3
  %next = add i32 %i, 1
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret i32 %v
}

; It may sink into the loop around its own.
; CHECK-LABEL: @sinks_into_outer_loop(
; CHECK: after:
; CHECK: mul
define void @sinks_into_outer_loop() {
entry:
  br label %outer
outer:
  br label %loop
loop:
  %i = phi i32 [ 0, %outer ], [ %next, %loop ]
  %v = mul i32 %i, 3
  %next = add i32 %i, 1
  %more = call i1 @again()
  br i1 %more, label %loop, label %after
after:
  call void @use(i32 %v)
  %once_more = call i1 @again()
  br i1 %once_more, label %outer, label %exit
exit:
  ret void
}

; It may not sink into the next loop, where it would run again and again.
; CHECK-LABEL: @stays_out_of_next_loop(
; CHECK: mul
; CHECK: second:
; CHECK-NOT: mul
; CHECK: ret void
define void @stays_out_of_next_loop() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = mul i32 %i, 3
  %next = add i32 %i, 1
  %more = call i1 @again()
  br i1 %more, label %loop, label %between
between:
  br label %second
second:
  call void @use(i32 %v)
  %once_more = call i1 @again()
  br i1 %once_more, label %second, label %exit
exit:
  ret void
}

; A use in unreachable code has no place among the dominators, so the value stays.
; CHECK-LABEL: @stays_for_unreachable_use(
; CHECK: %v = mul
; CHECK: exit:
define i32 @stays_for_unreachable_use() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = mul i32 %i, 3
  %next = add i32 %i, 1
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
dead:
  ret i32 %v
}

; No one block outside the loop comes before the uses at two exits.
; CHECK-LABEL: @stays_for_two_exits(
; CHECK: %next = add
; CHECK-NEXT: %v = mul
define i32 @stays_for_two_exits() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %v = mul i32 %next, 3
  %c = call i1 @again()
  br i1 %c, label %latch, label %early
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
early:
  ret i32 %v
exit:
  ret i32 %v
}

!0 = distinct !{!0, !{!"llvm.licm.disable"}}
