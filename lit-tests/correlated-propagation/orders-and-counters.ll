; Comparisons chain, a sum bounds its addend, a loop bounds its counter, and an order gives a difference its sign.
; RUN: opt -S -passes='correlated-propagation' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; `a < b` and `b <= c` give `a < c`.
; CHECK-LABEL: define {{.*}}@chained(
; CHECK: ret i1 true
define i1 @chained(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp ult i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %c1 = icmp ule i32 %b, %c
  br i1 %c1, label %holds1, label %fails
holds1:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; So it is downwards, and signed.
; CHECK-LABEL: define {{.*}}@chained_down(
; CHECK: ret i1 true
define i1 @chained_down(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp sge i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %c1 = icmp sgt i32 %b, %c
  br i1 %c1, label %holds1, label %fails
holds1:
  %t = icmp sgt i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; If neither is strict, all three may be equal.
; CHECK-LABEL: define {{.*}}@both_weak(
; CHECK: ret i1 %t
define i1 @both_weak(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp ule i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %c1 = icmp ule i32 %b, %c
  br i1 %c1, label %holds1, label %fails
holds1:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; A signed order does not chain with an unsigned one.
; CHECK-LABEL: define {{.*}}@mixed_signs(
; CHECK: ret i1 %t
define i1 @mixed_signs(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp ult i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %c1 = icmp sle i32 %b, %c
  br i1 %c1, label %holds1, label %fails
holds1:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; Nor do opposite directions.
; CHECK-LABEL: define {{.*}}@opposite(
; CHECK: ret i1 %t
define i1 @opposite(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp ult i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %c1 = icmp uge i32 %b, %c
  br i1 %c1, label %holds1, label %fails
holds1:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; What is below a minimum is below both of its operands.
; CHECK-LABEL: define {{.*}}@below_umin(
; CHECK: ret i1 true
define i1 @below_umin(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %m = call i32 @llvm.umin.i32(i32 %b, i32 %c)
  %c0 = icmp ult i32 %a, %m
  br i1 %c0, label %holds0, label %fails
holds0:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; That is not so for a maximum.
; CHECK-LABEL: define {{.*}}@below_umax(
; CHECK: ret i1 %t
define i1 @below_umax(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %m = call i32 @llvm.umax.i32(i32 %b, i32 %c)
  %c0 = icmp ult i32 %a, %m
  br i1 %c0, label %holds0, label %fails
holds0:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; A signed minimum may be the larger one, unsigned.
; CHECK-LABEL: define {{.*}}@below_smin(
; CHECK: ret i1 %t
define i1 @below_smin(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %m = call i32 @llvm.smin.i32(i32 %b, i32 %c)
  %c0 = icmp ult i32 %a, %m
  br i1 %c0, label %holds0, label %fails
holds0:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; A sum that does not wrap is at least its addend.
; CHECK-LABEL: define {{.*}}@sum_below(
; CHECK: ret i1 true
define i1 @sum_below(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %x = lshr i32 %a, 1
  %y = lshr i32 %b, 1
  %sum = add nuw i32 %x, %y
  %c0 = icmp ult i32 %sum, %c
  br i1 %c0, label %holds0, label %fails
holds0:
  %t = icmp ult i32 %x, %c
  ret i1 %t
fails:
  ret i1 false
}

; The bound may be on the left.
; CHECK-LABEL: define {{.*}}@bound_above_sum(
; CHECK: ret i1 true
define i1 @bound_above_sum(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %x = lshr i32 %a, 1
  %y = lshr i32 %b, 1
  %sum = add nuw i32 %x, %y
  %c0 = icmp ugt i32 %c, %sum
  br i1 %c0, label %holds0, label %fails
holds0:
  %t = icmp ult i32 %x, %c
  ret i1 %t
fails:
  ret i1 false
}

; A sum that wraps may be smaller.
; CHECK-LABEL: define {{.*}}@sum_may_wrap(
; CHECK: ret i1 %t
define i1 @sum_may_wrap(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %sum = add i32 %a, %b
  %c0 = icmp ult i32 %sum, %c
  br i1 %c0, label %holds0, label %fails
holds0:
  %t = icmp ult i32 %a, %c
  ret i1 %t
fails:
  ret i1 false
}

; A sum above the bound says nothing of its addend.
; CHECK-LABEL: define {{.*}}@sum_above(
; CHECK: ret i1 %t
define i1 @sum_above(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %x = lshr i32 %a, 1
  %y = lshr i32 %b, 1
  %sum = add nuw i32 %x, %y
  %c0 = icmp ugt i32 %sum, %c
  br i1 %c0, label %holds0, label %fails
holds0:
  %t = icmp ugt i32 %x, %c
  ret i1 %t
fails:
  ret i1 false
}

; If `a >= b`, a difference that does not wrap is not negative.
; CHECK-LABEL: define {{.*}}@difference(
; CHECK: ret i1 true
define i1 @difference(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp sge i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %d = sub nsw i32 %a, %b
  %t = icmp sge i32 %d, 0
  ret i1 %t
fails:
  ret i1 false
}

; One that wraps may be.
; CHECK-LABEL: define {{.*}}@difference_may_wrap(
; CHECK: ret i1 %t
define i1 @difference_may_wrap(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp sge i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %d = sub i32 %a, %b
  %t = icmp sge i32 %d, 0
  ret i1 %t
fails:
  ret i1 false
}

; An unsigned order does not give the sign.
; CHECK-LABEL: define {{.*}}@difference_unsigned(
; CHECK: ret i1 %t
define i1 @difference_unsigned(i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %c0 = icmp uge i32 %a, %b
  br i1 %c0, label %holds0, label %fails
holds0:
  %d = sub nsw i32 %a, %b
  %t = icmp sge i32 %d, 0
  ret i1 %t
fails:
  ret i1 false
}

; A counter stays between its start and its bound.
; CHECK-LABEL: define {{.*}}@counter(
; CHECK: store i1 true
define void @counter(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %t = icmp ult i8 %i, 100
  store i1 %t, ptr %out
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; It does take the value before the bound.
; CHECK-LABEL: define {{.*}}@counter_reaches(
; CHECK: store i1 %t
define void @counter_reaches(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %t = icmp ult i8 %i, 99
  store i1 %t, ptr %out
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A step that misses the bound wraps round.
; CHECK-LABEL: define {{.*}}@counter_misses(
; CHECK: store i1 %t
define void @counter_misses(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %t = icmp ult i8 %i, 100
  store i1 %t, ptr %out
  %next = add i8 %i, 3
  %more = icmp ne i8 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
