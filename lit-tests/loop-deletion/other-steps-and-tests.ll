; A loop without effect goes if a flag shows that its counter cannot pass the bound.
; RUN: opt -S -passes='loop-deletion' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; A larger step cannot pass an unsigned bound under `nuw`.
; CHECK-LABEL: define {{.*}}@by_three(
; CHECK-NOT: phi
; CHECK: {{^}}}
define void @by_three(i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i32 %i, 3
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Nor can it pass a signed one under `nsw`.
; CHECK-LABEL: define {{.*}}@by_three_signed(
; CHECK-NOT: phi
; CHECK: {{^}}}
define void @by_three_signed(i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; With the flag, a test by `<=` fails in the end.
; CHECK-LABEL: define {{.*}}@up_to(
; CHECK-NOT: phi
; CHECK: {{^}}}
define void @up_to(i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i32 %i, 1
  %more = icmp ule i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; So does one by `>=` on the way down.
; CHECK-LABEL: define {{.*}}@down_to(
; CHECK-NOT: phi
; CHECK: {{^}}}
define void @down_to(i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, -2
  %more = icmp sge i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Without a flag, the counter may step over the bound and wrap.
; CHECK-LABEL: define {{.*}}@may_wrap(
; CHECK: br i1 %more, label %loop
define void @may_wrap(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %more = icmp ult i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Without a flag, `<=` may hold for every value.
; CHECK-LABEL: define {{.*}}@may_always_hold(
; CHECK: br i1 %more, label %loop
define void @may_always_hold(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The flag has to be of the test's signedness.
; CHECK-LABEL: define {{.*}}@wrong_flag(
; CHECK: br i1 %more, label %loop
define void @wrong_flag(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i8 %i, 3
  %more = icmp slt i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A larger step may miss a bound that it has to equal.
; CHECK-LABEL: define {{.*}}@may_miss(
; CHECK: br i1 %more, label %loop
define void @may_miss(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %more = icmp ne i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret void
}
