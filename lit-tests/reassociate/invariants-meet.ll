; RUN: opt -S -passes=reassociate -verify-each %s | FileCheck %s

; CHECK-LABEL: @regroups(
; CHECK: add i32 %a, %b
; CHECK-LABEL: @operators_differ(
; CHECK: add nsw i32 %a, %i
define void @regroups(i32 %a, i32 %b, i1 %more) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %u, %loop ]
  %t = add nsw i32 %a, %i
  %u = add nsw i32 %t, %b
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @operators_differ(i32 %a, i32 %b, i1 %more) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %u, %loop ]
  %t = add nsw i32 %a, %i
  %u = mul nsw i32 %t, %b
  br i1 %more, label %loop, label %done
done:
  ret void
}
