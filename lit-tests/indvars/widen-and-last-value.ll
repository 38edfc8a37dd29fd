; RUN: opt -S -passes=indvars,loop-deletion -verify-each %s | FileCheck %s
target datalayout = "e-n8:16:32:64"

; CHECK-LABEL: @widens(
; CHECK: getelementptr i32, ptr %a, i64 %i.wide
; CHECK-LABEL: @counter_may_wrap(
; CHECK: sext i32 %i
define void @widens(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  %p = getelementptr i32, ptr %a, i64 %index
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @counter_may_wrap(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  %p = getelementptr i32, ptr %a, i64 %index
  store i32 %i, ptr %p
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @loop_only_counts(
; CHECK-NOT: phi
; CHECK-LABEL: @step_may_miss_the_bound(
; CHECK: phi
define i32 @loop_only_counts(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}
define i32 @step_may_miss_the_bound(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}
