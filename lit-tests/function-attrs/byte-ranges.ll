; RUN: opt -S -passes='function-attrs,function(gvn)' %s | FileCheck %s

define void @set_second(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %second
  ret void
}

; CHECK-LABEL: @forwards_field_that_callee_leaves(
; CHECK: ret i32 1
define i32 @forwards_field_that_callee_leaves(ptr %p) {
  store i32 1, ptr %p
  call void @set_second(ptr %p)
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @reloads_field_that_callee_writes(
; CHECK: ret i32 %v
define i32 @reloads_field_that_callee_writes(ptr %p) {
  store i32 1, ptr %p
  %before = getelementptr i8, ptr %p, i64 -4
  call void @set_second(ptr %before)
  %v = load i32, ptr %p
  ret i32 %v
}
