; RUN: opt -S -passes=memcpyopt -verify-memoryssa %s | FileCheck %s

; CHECK-LABEL: @works_in_argument(
; CHECK: getelementptr i32, ptr %a, i64 %i
define i32 @works_in_argument(ptr byval([4 x i32]) align 4 %a, i64 %i) memory(argmem: readwrite) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %a, i64 16, i1 false)
  %p = getelementptr i32, ptr %copy, i64 %i
  store i32 9, ptr %p
  %v = load i32, ptr %copy
  ret i32 %v
}

; Inlined, this function would be handed the caller's own bytes.
; CHECK-LABEL: @keeps_copy_if_it_promises_only_to_read(
; CHECK: getelementptr i32, ptr %copy, i64 %i
define i32 @keeps_copy_if_it_promises_only_to_read(ptr byval([4 x i32]) align 4 %a, i64 %i) memory(argmem: read) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %a, i64 16, i1 false)
  %p = getelementptr i32, ptr %copy, i64 %i
  store i32 9, ptr %p
  %v = load i32, ptr %copy
  ret i32 %v
}
