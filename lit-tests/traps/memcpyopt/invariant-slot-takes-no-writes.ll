; RUN: opt -S -passes=memcpyopt -verify-memoryssa %s | FileCheck %s

; A slot that is promised not to change cannot house a copy that does, even if it is never read again.

declare void @use(ptr captures(none))

; CHECK-LABEL: @promised(
; CHECK: call void @llvm.memcpy
; CHECK-NEXT: store i8 1, ptr %copy
define void @promised() {
  %original = alloca [32 x i8]
  %copy = alloca [32 x i8]
  store i8 0, ptr %original
  call void @use(ptr %original)
  %promise = call ptr @llvm.invariant.start.p0(i64 32, ptr %original)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %original, i64 32, i1 false)
  store i8 1, ptr %copy
  call void @use(ptr %copy)
  ret void
}

; CHECK-LABEL: @not_promised(
; CHECK-NOT: call void @llvm.memcpy
; CHECK: store i8 1, ptr %original
define void @not_promised() {
  %original = alloca [32 x i8]
  %copy = alloca [32 x i8]
  store i8 0, ptr %original
  call void @use(ptr %original)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %original, i64 32, i1 false)
  store i8 1, ptr %copy
  call void @use(ptr %copy)
  ret void
}
