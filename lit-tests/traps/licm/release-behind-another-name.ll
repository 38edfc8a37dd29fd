; A store to a returned block stays above a call of an alias or of a weak definition, either of which may hold a release.
; RUN: opt -S -passes=licm %s | FileCheck %s

declare noalias ptr @malloc(i64)
declare void @foreign() nounwind willreturn
@other_name = alias void (), ptr @release

define weak void @release() {
  fence release
  ret void
}

; CHECK-LABEL: define ptr @stays_above_alias(
; CHECK: store i32
; CHECK: call void @other_name()
define ptr @stays_above_alias(i32 %n) {
entry:
  %p = call ptr @malloc(i64 4)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void @other_name() nounwind willreturn
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret ptr %p
}

; CHECK-LABEL: define ptr @stays_above_weak_definition(
; CHECK: store i32
; CHECK: call void @release()
define ptr @stays_above_weak_definition(i32 %n) {
entry:
  %p = call ptr @malloc(i64 4)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void @release() nounwind willreturn
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret ptr %p
}

; CHECK-LABEL: define ptr @sinks_below_declaration(
; CHECK: call void @foreign()
; CHECK: store i32
define ptr @sinks_below_declaration(i32 %n) {
entry:
  %p = call ptr @malloc(i64 4)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void @foreign() nounwind willreturn
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret ptr %p
}
