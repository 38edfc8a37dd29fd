; Equal counters become one, and a counter is widened with its invariant step and the arithmetic before its extension.
; RUN: opt -S -passes='indvars' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Counters with one start and one step are equal.
; CHECK-LABEL: define {{.*}}@merged(
; CHECK: phi
; CHECK-NOT: phi
; CHECK: store volatile i32 %i,
define void @merged(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %loop ]
  store volatile i32 %j, ptr %out
  %j.next = add i32 %j, 1
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The one that stays keeps only the flags that both had.
; CHECK-LABEL: define {{.*}}@merged_without_flag(
; CHECK: %next = add i32 %i, 1
define void @merged_without_flag(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %loop ]
  store volatile i32 %j, ptr %out
  %j.next = add i32 %j, 1
  %next = add nsw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; These start apart.
; CHECK-LABEL: define {{.*}}@other_start(
; CHECK: store volatile i32 %j,
define void @other_start(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 1, %entry ], [ %j.next, %loop ]
  store volatile i32 %j, ptr %out
  %j.next = add i32 %j, 1
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; These step apart.
; CHECK-LABEL: define {{.*}}@other_step(
; CHECK: store volatile i32 %j,
define void @other_step(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %loop ]
  store volatile i32 %j, ptr %out
  %j.next = add i32 %j, 2
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A step that does not change is extended before the loop.
; CHECK-LABEL: define {{.*}}@invariant_step(
; CHECK: phi i64
; CHECK-NOT: {{[sz]ext}}
; CHECK: store volatile
define void @invariant_step(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  store volatile i64 %index, ptr %out
  %next = add nsw i32 %i, %k
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Under `nuw`, so it is for `zext`.
; CHECK-LABEL: define {{.*}}@invariant_step_unsigned(
; CHECK: phi i64
; CHECK-NOT: {{[sz]ext}}
; CHECK: store volatile
define void @invariant_step_unsigned(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = zext i32 %i to i64
  store volatile i64 %index, ptr %out
  %next = add nuw i32 %i, %k
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The flag has to match the extension.
; CHECK-LABEL: define {{.*}}@flag_of_other_extension(
; CHECK-NOT: phi i64
; CHECK: {{^}}}
define void @flag_of_other_extension(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  store volatile i64 %index, ptr %out
  %next = add nuw i32 %i, %k
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A step that changes would need an extension in the loop.
; CHECK-LABEL: define {{.*}}@varying_step(
; CHECK-NOT: phi i64
; CHECK: {{^}}}
define void @varying_step(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = or i32 %i, 1
  %index = sext i32 %i to i64
  store volatile i64 %index, ptr %out
  %next = add nsw i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; `(i + 1) * k + 5` is computed in the wide type.
; CHECK-LABEL: define {{.*}}@chain(
; CHECK: phi i64
; CHECK-NOT: {{[sz]ext}}
; CHECK: store volatile
define void @chain(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = add nsw i32 %i, 1
  %b = mul nsw i32 %a, %k
  %x = add nsw i32 %b, 5
  %index = sext i32 %x to i64
  store volatile i64 %index, ptr %out
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; So are a shift and an `or` by constants.
; CHECK-LABEL: define {{.*}}@shift_and_or(
; CHECK: phi i64
; CHECK-NOT: {{[sz]ext}}
; CHECK: store volatile
define void @shift_and_or(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = shl nsw i32 %i, 1
  %x = or i32 %a, 1
  %index = sext i32 %x to i64
  store volatile i64 %index, ptr %out
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An operation that may wrap does not commute with the extension.
; CHECK-LABEL: define {{.*}}@chain_may_wrap(
; CHECK: %index = sext i32 %x
define void @chain_may_wrap(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = mul i32 %i, 1000000007
  %index = sext i32 %x to i64
  store volatile i64 %index, ptr %out
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Four operations are not followed.
; CHECK-LABEL: define {{.*}}@chain_too_long(
; CHECK: %index = sext i32 %x
define void @chain_too_long(ptr %out, i8 noundef %small, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  %byte = zext i8 %small to i32
  %k = add i32 %byte, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = add nsw i32 %i, 2
  %b = mul nsw i32 %a, %k
  %c = add nsw i32 %b, 5
  %x = mul nsw i32 %c, 3
  %index = sext i32 %x to i64
  store volatile i64 %index, ptr %out
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
