; RUN: opt -S -passes=gvn -verify-memoryssa %s | FileCheck %s

@flag = global i32 0
@g = global i32 0
declare void @unknown()
declare void @keep(ptr)
@table = external constant [2 x i32]
@other_table = external constant [2 x i32]
@array = global [2 x i32] zeroinitializer

; No call writes a constant global.
; CHECK-LABEL: @constant_global(
; CHECK: %a = load
; CHECK-NOT: = load
; CHECK: ret i32
define i32 @constant_global(i1 %c) {
  %i = zext i1 %c to i64
  %at = getelementptr inbounds i32, ptr @table, i64 %i
  %a = load i32, ptr %at
  call void @unknown()
  %b = load i32, ptr %at
  %sum = add i32 %a, %b
  ret i32 %sum
}

; Any call may write a variable.
; CHECK-LABEL: @variable_global(
; CHECK: %a = load
; CHECK: %b = load
; CHECK: ret i32
define i32 @variable_global(i1 %c) {
  %i = zext i1 %c to i64
  %at = getelementptr inbounds i32, ptr @array, i64 %i
  %a = load i32, ptr %at
  call void @unknown()
  %b = load i32, ptr %at
  %sum = add i32 %a, %b
  ret i32 %sum
}

; A phi of two constants is constant.
; CHECK-LABEL: @either_constant(
; CHECK: %a = load
; CHECK-NOT: = load
; CHECK: ret i32
define i32 @either_constant(i1 %c) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %t = phi ptr [ @table, %entry ], [ @other_table, %left ]
  %at = getelementptr inbounds i8, ptr %t, i64 4
  %a = load i32, ptr %at
  call void @unknown()
  %b = load i32, ptr %at
  %sum = add i32 %a, %b
  ret i32 %sum
}

; Nothing writes a `noalias readonly` argument, even once it has escaped.
; CHECK-LABEL: @noalias_readonly_argument(
; CHECK: %a = load
; CHECK-NOT: = load
; CHECK: ret i32
define i32 @noalias_readonly_argument(ptr noalias readonly %p) {
  call void @keep(ptr %p)
  %a = load i32, ptr %p
  call void @unknown()
  %b = load i32, ptr %p
  %sum = add i32 %a, %b
  ret i32 %sum
}

; With `readonly` alone, another pointer may write it.
; CHECK-LABEL: @readonly_argument(
; CHECK: %a = load
; CHECK: %b = load
; CHECK: ret i32
define i32 @readonly_argument(ptr readonly %p) {
  %a = load i32, ptr %p
  call void @unknown()
  %b = load i32, ptr %p
  %sum = add i32 %a, %b
  ret i32 %sum
}

; An invariant load gives the same value wherever it runs.
; CHECK-LABEL: @invariant_load(
; CHECK: %a = load
; CHECK-NOT: = load
; CHECK: ret i32
define i32 @invariant_load(ptr %p) {
  %a = load i32, ptr %p, !invariant.load !{}
  call void @unknown()
  %b = load i32, ptr %p, !invariant.load !{}
  %sum = add i32 %a, %b
  ret i32 %sum
}

; So does a load whose tag says that the memory is constant.
; CHECK-LABEL: @constant_tag(
; CHECK: %a = load
; CHECK-NOT: = load
; CHECK: ret i32
define i32 @constant_tag(ptr %p) {
  %a = load i32, ptr %p, !tbaa !3
  call void @unknown()
  %b = load i32, ptr %p, !tbaa !3
  %sum = add i32 %a, %b
  ret i32 %sum
}

; A fourth operand of 0 says that it is not.
; CHECK-LABEL: @tag_with_flag_off(
; CHECK: %a = load
; CHECK: %b = load
; CHECK: ret i32
define i32 @tag_with_flag_off(ptr %p) {
  %a = load i32, ptr %p, !tbaa !4
  call void @unknown()
  %b = load i32, ptr %p, !tbaa !4
  %sum = add i32 %a, %b
  ret i32 %sum
}

; Nor is it by default.
; CHECK-LABEL: @tag_without_flag(
; CHECK: %a = load
; CHECK: %b = load
; CHECK: ret i32
define i32 @tag_without_flag(ptr %p) {
  %a = load i32, ptr %p, !tbaa !2
  call void @unknown()
  %b = load i32, ptr %p, !tbaa !2
  %sum = add i32 %a, %b
  ret i32 %sum
}

; After an acquire, another thread may have written any shared memory.
; CHECK-LABEL: @acquire_between(
; CHECK: %a = load
; CHECK: %b = load
; CHECK: ret i32
define i32 @acquire_between() {
  %a = load i32, ptr @g
  %seen = load atomic i32, ptr @flag acquire, align 4
  %b = load i32, ptr @g
  %sum = add i32 %a, %b
  ret i32 %sum
}

; A sequentially consistent store is taken to let other threads in as well.
; CHECK-LABEL: @ordered_store_between(
; CHECK: %a = load
; CHECK: %b = load
; CHECK: ret i32
define i32 @ordered_store_between() {
  %a = load i32, ptr @g
  store atomic i32 1, ptr @flag seq_cst, align 4
  %b = load i32, ptr @g
  %sum = add i32 %a, %b
  ret i32 %sum
}

; An unordered store orders nothing.
; CHECK-LABEL: @unordered_store_between(
; CHECK: %a = load
; CHECK-NOT: = load
; CHECK: ret i32
define i32 @unordered_store_between() {
  %a = load i32, ptr @g
  store atomic i32 1, ptr @flag unordered, align 4
  %b = load i32, ptr @g
  %sum = add i32 %a, %b
  ret i32 %sum
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!1, !1, i64 0, i64 1}
!4 = !{!1, !1, i64 0, i64 0}
