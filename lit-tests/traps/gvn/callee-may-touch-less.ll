; RUN: opt -S -passes=function-attrs,gvn -verify-each %s | FileCheck %s

; A callee that may write eight bytes may also write only four, so it can be handed an object of four.

@small = global i32 0
@other = global i64 0

define void @fill(ptr %p, i1 %both) {
  store i32 1, ptr %p
  br i1 %both, label %more, label %done
more:
  %second = getelementptr i8, ptr %p, i64 4
  store i32 2, ptr %second
  br label %done
done:
  ret void
}

; CHECK-LABEL: @may_be_the_small_object(
; CHECK: ret i32 %v
define i32 @may_be_the_small_object(ptr %p, i1 %both) {
  store i32 0, ptr @small
  call void @fill(ptr %p, i1 %both)
  %v = load i32, ptr @small
  ret i32 %v
}

; CHECK-LABEL: @may_choose_the_small_object(
; CHECK: ret i32 %v
define i32 @may_choose_the_small_object(ptr %p, i1 %both) {
  %chosen = select i1 %both, ptr @other, ptr %p
  store i32 0, ptr @small
  call void @fill(ptr %chosen, i1 %both)
  %v = load i32, ptr @small
  ret i32 %v
}

; CHECK-LABEL: @store_needs_a_larger_object(
; CHECK: ret i32 0
define i32 @store_needs_a_larger_object(ptr %p) {
  store i32 0, ptr @small
  store i64 1, ptr %p
  %v = load i32, ptr @small
  ret i32 %v
}

; CHECK-LABEL: @beyond_what_the_callee_writes(
; CHECK: ret i32 0
define i32 @beyond_what_the_callee_writes(ptr %p, i1 %both) {
  %third = getelementptr i8, ptr %p, i64 8
  store i32 0, ptr %third
  call void @fill(ptr %p, i1 %both)
  %v = load i32, ptr %third
  ret i32 %v
}
