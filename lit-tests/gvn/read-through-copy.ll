; RUN: opt -S -passes='gvn' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='gvn<no-through-copies>' %s | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: @reads_original(
; CHECK: [[P:%.*]] = getelementptr {{.*}}ptr %from
; CHECK: load i32, ptr [[P]], align 1
; OFF-LABEL: @reads_original(
; OFF: getelementptr i32, ptr %copy, i64 %i
; OFF: load i32, ptr %p
define i32 @reads_original(ptr %from, ptr noalias %other, i64 %i) {
  %copy = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %from, i64 16, i1 false)
  store i32 0, ptr %other
  %p = getelementptr i32, ptr %copy, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @reads_copy_once_original_may_have_changed(
; CHECK: load i32, ptr %p
; OFF-LABEL: @reads_copy_once_original_may_have_changed(
define i32 @reads_copy_once_original_may_have_changed(ptr %from, ptr %other, i64 %i) {
  %copy = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %from, i64 16, i1 false)
  store i32 0, ptr %other
  %p = getelementptr i32, ptr %copy, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}
