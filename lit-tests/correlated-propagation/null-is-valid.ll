; `null_pointer_is_valid` holds for a whole module, so this twin of `pointer-is-not-null.ll` has its own.
; RUN: opt -S -passes='correlated-propagation' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Null may be a valid address.
; CHECK-LABEL: define {{.*}}@null_is_valid(
; CHECK: ret i1 %null
define i1 @null_is_valid(ptr noundef %start, i8 noundef %n) null_pointer_is_valid {
entry:
  %v = load i8, ptr %start
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %next = getelementptr inbounds i8, ptr %p, i64 1
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %null = icmp eq ptr %p, null
  ret i1 %null
}
