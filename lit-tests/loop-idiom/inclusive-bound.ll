; A loop that fills up to and including a bound is a memset, if its counter cannot wrap.
; RUN: opt -S -passes='loop-idiom,instsimplify' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; From 0 to 19 there are 20 bytes.
; CHECK-LABEL: define {{.*}}@constant_bound(
; CHECK: @llvm.memset{{.*}}i64 20,
; CHECK-NOT: store
; CHECK: {{^}}}
define void @constant_bound(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  store i8 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ule i64 %next, 19
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The bound may be a variable, and signed.
; CHECK-LABEL: define {{.*}}@variable_bound(
; CHECK: @llvm.memset
; CHECK-NOT: store
; CHECK: {{^}}}
define void @variable_bound(ptr %a, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  store i8 0, ptr %at
  %next = add nsw i64 %i, 1
  %more = icmp sle i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Without the flag the loop is not counted.
; CHECK-LABEL: define {{.*}}@no_flag(
; CHECK-NOT: @llvm.memset
; CHECK: store i8 0
define void @no_flag(ptr %a, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  store i8 0, ptr %at
  %next = add i64 %i, 1
  %more = icmp ule i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A larger step leaves gaps.
; CHECK-LABEL: define {{.*}}@gaps(
; CHECK-NOT: @llvm.memset
; CHECK: store i8 0
define void @gaps(ptr %a, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  store i8 0, ptr %at
  %next = add nuw i64 %i, 2
  %more = icmp ule i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
