; RUN: opt -S -passes=memcpyopt %s | FileCheck %s

; A callee that ends the program has relied on its argument's alignment, and the copy has not yet promised any.

declare void @may_exit(ptr captures(none)) nounwind
declare void @returns(ptr captures(none)) nounwind willreturn
declare void @use(ptr)

; CHECK-LABEL: @keeps_temporary_for_call_that_may_exit(
; CHECK: call void @may_exit(ptr %temporary)
define void @keeps_temporary_for_call_that_may_exit(ptr noalias writable dereferenceable(32) %dest) {
  %temporary = alloca [32 x i8], align 32
  call void @may_exit(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr align 32 %dest, ptr %temporary, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @trusts_copy_that_is_reached(
; CHECK: call void @returns(ptr %dest)
define void @trusts_copy_that_is_reached(ptr noalias writable dereferenceable(32) %dest) {
  %temporary = alloca [32 x i8], align 32
  call void @returns(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr align 32 %dest, ptr %temporary, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @trusts_aligned_argument(
; CHECK: call void @may_exit(ptr %dest)
define void @trusts_aligned_argument(ptr noalias writable align 32 dereferenceable(32) %dest) {
  %temporary = alloca [32 x i8], align 32
  call void @may_exit(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr align 32 %dest, ptr %temporary, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @aligns_slot(
; CHECK: %dest = alloca [32 x i8], align 16
; CHECK: call void @may_exit(ptr %dest)
define void @aligns_slot() {
  %dest = alloca [32 x i8], align 1
  %temporary = alloca [32 x i8], align 16
  call void @may_exit(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %dest, ptr %temporary, i64 32, i1 false)
  call void @use(ptr %dest)
  ret void
}
