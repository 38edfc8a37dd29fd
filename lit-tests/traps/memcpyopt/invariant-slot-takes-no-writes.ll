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

; CHECK-LABEL: @promise_is_no_filling_call(
; CHECK: @llvm.invariant.start.p0(i64 32, ptr %temporary)
define void @promise_is_no_filling_call(ptr noalias %dest) {
  %temporary = alloca [32 x i8]
  %promise = call ptr @llvm.invariant.start.p0(i64 32, ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %temporary, i64 32, i1 false)
  store i8 1, ptr %dest
  ret void
}

; CHECK-LABEL: @filling_call(
; CHECK: call void @fill(ptr %dest)
define void @filling_call(ptr noalias %dest) {
  %temporary = alloca [32 x i8]
  call void @fill(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %temporary, i64 32, i1 false)
  store i8 1, ptr %dest
  ret void
}

declare void @fill(ptr captures(none)) nounwind willreturn memory(argmem: write)
