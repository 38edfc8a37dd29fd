; RUN: opt -S -passes=licm -verify-memoryssa %s | FileCheck %s

; Without inbounds, 12 * %i can be 4 modulo 2^64. The inbounds of a store that may not run rules nothing out.

; CHECK-LABEL: @promotes_if_no_store_wraps(
; CHECK: latch:
; CHECK-NOT: store i32 1
; CHECK: store i32 2
define void @promotes_if_no_store_wraps(ptr %a, i64 %i, i1 %c, i64 %n) {
entry:
  %always = getelementptr inbounds [12 x i8], ptr %a, i64 %i
  %exact = getelementptr inbounds [3 x i32], ptr %a, i64 %i
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %sometimes, label %latch
sometimes:
  store i32 5, ptr %exact
  br label %latch
latch:
  store i32 1, ptr %always
  %field = getelementptr inbounds [12 x i8], ptr %a, i64 %j, i64 4
  store i32 2, ptr %field
  %next = add i64 %j, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @writes_back_after_exact_store(
; CHECK: sometimes:
; CHECK-NOT: store i32 5
; CHECK: latch:
define void @writes_back_after_exact_store(ptr %a, i64 %i, i1 %c, i64 %n) {
entry:
  %before = getelementptr inbounds [12 x i8], ptr %a, i64 %i
  %exact = getelementptr inbounds [3 x i32], ptr %a, i64 %i
  store i32 1, ptr %before
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %sometimes, label %latch
sometimes:
  store i32 5, ptr %exact
  br label %latch
latch:
  %field = getelementptr inbounds [12 x i8], ptr %a, i64 %j, i64 4
  store i32 2, ptr %field
  %next = add i64 %j, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @keeps_store_that_may_wrap(
; CHECK: latch:
; CHECK: store i32 1
; CHECK: store i32 2
define void @keeps_store_that_may_wrap(ptr %a, i64 %i, i1 %c, i64 %n) {
entry:
  %always = getelementptr [12 x i8], ptr %a, i64 %i
  %exact = getelementptr inbounds [3 x i32], ptr %a, i64 %i
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %sometimes, label %latch
sometimes:
  store i32 5, ptr %exact
  br label %latch
latch:
  store i32 1, ptr %always
  %field = getelementptr inbounds [12 x i8], ptr %a, i64 %j, i64 4
  store i32 2, ptr %field
  %next = add i64 %j, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @writes_nothing_back_after_store_that_may_wrap(
; CHECK: sometimes:
; CHECK: store i32 5
; CHECK: latch:
define void @writes_nothing_back_after_store_that_may_wrap(ptr %a, i64 %i, i1 %c, i64 %n) {
entry:
  %before = getelementptr [12 x i8], ptr %a, i64 %i
  %exact = getelementptr inbounds [3 x i32], ptr %a, i64 %i
  store i32 1, ptr %before
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %sometimes, label %latch
sometimes:
  store i32 5, ptr %exact
  br label %latch
latch:
  %field = getelementptr inbounds [12 x i8], ptr %a, i64 %j, i64 4
  store i32 2, ptr %field
  %next = add i64 %j, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}
