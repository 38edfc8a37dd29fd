; The last value of a counter is computed without the loop, if the loop can be counted and that gains something.
; RUN: opt -S -passes='indvars,instsimplify' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; A larger step cannot pass an unsigned bound under `nuw`.
; CHECK-LABEL: define {{.*}}@by_three(
; CHECK-NOT: ret i32 %next
; CHECK: {{^}}}
define i32 @by_three(i8 noundef %limit) {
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
  ret i32 %next
}

; Nor can it pass a signed one under `nsw`.
; CHECK-LABEL: define {{.*}}@by_three_signed(
; CHECK-NOT: ret i32 %next
; CHECK: {{^}}}
define i32 @by_three_signed(i8 noundef %limit) {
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
  ret i32 %next
}

; With the flag, a test by `<=` fails in the end.
; CHECK-LABEL: define {{.*}}@up_to(
; CHECK-NOT: ret i32 %next
; CHECK: {{^}}}
define i32 @up_to(i8 noundef %limit) {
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
  ret i32 %next
}

; So does one by `>=` on the way down.
; CHECK-LABEL: define {{.*}}@down_to(
; CHECK-NOT: ret i32 %next
; CHECK: {{^}}}
define i32 @down_to(i8 noundef %limit) {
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
  ret i32 %next
}

; Without a flag, the counter may step over the bound and wrap.
; CHECK-LABEL: define {{.*}}@may_wrap(
; CHECK: ret i8 %next
define i8 @may_wrap(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %more = icmp ult i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}

; Without a flag, `<=` may hold for every value.
; CHECK-LABEL: define {{.*}}@may_always_hold(
; CHECK: ret i8 %next
define i8 @may_always_hold(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}

; The flag has to be of the test's signedness.
; CHECK-LABEL: define {{.*}}@wrong_flag(
; CHECK: ret i8 %next
define i8 @wrong_flag(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i8 %i, 3
  %more = icmp slt i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}

; A larger step may miss a bound that it has to equal.
; CHECK-LABEL: define {{.*}}@may_miss(
; CHECK: ret i8 %next
define i8 @may_miss(i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %more = icmp ne i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}

; Counting by 7 from 2 while below 100 ends at 100.
; CHECK-LABEL: define {{.*}}@strict_constant(
; CHECK: ret i32 100
define i32 @strict_constant(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 2, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add nuw i32 %i, 7
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; With `<=` it takes one more step.
; CHECK-LABEL: define {{.*}}@weak_constant(
; CHECK: ret i32 107
define i32 @weak_constant(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 2, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add nuw i32 %i, 7
  %more = icmp ule i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; A loop that starts past its bound runs once.
; CHECK-LABEL: define {{.*}}@starts_past(
; CHECK: ret i32 207
define i32 @starts_past(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 200, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add nuw i32 %i, 7
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; A counter that stops when it equals the bound ends as the bound.
; CHECK-LABEL: define {{.*}}@ends_at_bound(
; CHECK: ret i32 %bound
define i32 @ends_at_bound(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %bound = add i32 %n, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; With `<` and no test before the loop, it may end past the bound.
; CHECK-LABEL: define {{.*}}@may_end_past_bound(
; CHECK: ret i32 %next
define i32 @may_end_past_bound(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; A counter that only the code after the loop needs is computed.
; CHECK-LABEL: define {{.*}}@only_counts(
; CHECK-NOT: ret i32 %j.next
; CHECK: {{^}}}
define i32 @only_counts(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 5, %entry ], [ %j.next, %loop ]
  store volatile i32 %i, ptr %out
  %j.next = add i32 %j, 4
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %j.next
}

; One that the loop needs anyway is not.
; CHECK-LABEL: define {{.*}}@also_used_inside(
; CHECK: ret i32 %j.next
define i32 @also_used_inside(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 5, %entry ], [ %j.next, %loop ]
  store volatile i32 %j, ptr %out
  %j.next = add i32 %j, 4
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %j.next
}
