; A constant start stays a constant in the wide type, and unreachable code that uses itself does no harm.
; RUN: opt -passes=indvars -verify-each %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare void @use(i64)

; CHECK: phi i64 [ 0, %entry ]
define void @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %w = sext i32 %i to i64
  call void @use(i64 %w)
  %next = add nsw i32 %i, 1
  %c = icmp slt i32 %next, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
dead:
  %x = add nsw i32 %x, %i
  %y = sext i32 %x to i64
  call void @use(i64 %y)
  br label %dead
}
