; RUN: opt -S -passes=sroa %s | FileCheck %s

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

; The size and alignment that a marker states are those of the whole slot, and are false of a piece.
; CHECK-LABEL: @drops_size_and_alignment(
; CHECK: [[PIECE:%[^ ]+]] = alloca [256 x i8]
; CHECK: call void @llvm.lifetime.start.p0(ptr [[PIECE]])
; CHECK: call void @llvm.lifetime.end.p0(ptr [[PIECE]])
define i64 @drops_size_and_alignment(ptr %from, ptr %to) {
  %whole = alloca { i64, [256 x i8] }, align 16
  call void @llvm.lifetime.start.p0(ptr align 16 dereferenceable(264) %whole)
  %rest = getelementptr inbounds i8, ptr %whole, i64 8
  store i64 1, ptr %whole
  call void @llvm.memcpy.p0.p0.i64(ptr %rest, ptr %from, i64 256, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %rest, i64 256, i1 false)
  %v = load i64, ptr %whole
  call void @llvm.lifetime.end.p0(ptr align 16 dereferenceable(264) %whole)
  ret i64 %v
}

; What is true of every slot stays.
; CHECK-LABEL: @keeps_nonnull(
; CHECK: [[PIECE:%[^ ]+]] = alloca [256 x i8]
; CHECK: call void @llvm.lifetime.start.p0(ptr nonnull [[PIECE]])
; CHECK: call void @llvm.lifetime.end.p0(ptr nonnull [[PIECE]])
define i64 @keeps_nonnull(ptr %from, ptr %to) {
  %whole = alloca { i64, [256 x i8] }, align 16
  call void @llvm.lifetime.start.p0(ptr nonnull %whole)
  %rest = getelementptr inbounds i8, ptr %whole, i64 8
  store i64 1, ptr %whole
  call void @llvm.memcpy.p0.p0.i64(ptr %rest, ptr %from, i64 256, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %rest, i64 256, i1 false)
  %v = load i64, ptr %whole
  call void @llvm.lifetime.end.p0(ptr nonnull %whole)
  ret i64 %v
}
