; A callee may read the slot that it fills. A `writeonly` argument reads as poison until it is written, so it has to
; be filled with `undef` before it takes the place of the slot.
; RUN: opt -passes=memcpyopt -S %s | FileCheck %s

declare void @fill(ptr captures(none)) nounwind willreturn memory(argmem: readwrite)

; CHECK-LABEL: @plain(
; CHECK-NOT: memset
; CHECK: call void @fill(ptr %out)
define void @plain(ptr noalias writable dereferenceable(8) %out) {
  %slot = alloca [8 x i8], align 1
  call void @fill(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @write_only(
; CHECK: call void @llvm.memset.p0.i64(ptr align 1 %out, i8 undef, i64 8
; CHECK-NEXT: call void @fill(ptr %out)
define void @write_only(ptr noalias writeonly writable dereferenceable(8) %out) {
  %slot = alloca [8 x i8], align 1
  call void @fill(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 8, i1 false)
  ret void
}
