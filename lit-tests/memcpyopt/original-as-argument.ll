; RUN: opt -S -passes='memcpyopt<no-coalesce>' -verify-memoryssa %s | FileCheck %s

@shared = global ptr null
declare void @keep(ptr)
declare void @inspect(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare noalias ptr @malloc(i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @by_value(ptr byval([64 x i8]) align 8)
declare void @read_and_write(ptr readonly captures(none), ptr captures(none)) memory(argmem: readwrite) nounwind nosync
declare void @read_then_release(ptr readonly captures(none))

; A slot that is passed in place of its copy is given the alignment that the callee expects.
; CHECK-LABEL: @raises_alignment(
; CHECK-NEXT: %p = alloca [64 x i8], align 8
; CHECK: @by_value(ptr byval([64 x i8]) align 8 %p)
define void @raises_alignment() {
  %p = alloca [64 x i8], align 1
  %t = alloca [64 x i8], align 8
  call void @keep(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @by_value(ptr byval([64 x i8]) align 8 %t)
  ret void
}

; A loaded pointer has the alignment that its metadata gives.
; CHECK-LABEL: @aligned_by_metadata(
; CHECK: @by_value(ptr byval([64 x i8]) align 8 %p)
define void @aligned_by_metadata() {
  %t = alloca [64 x i8], align 8
  %p = load ptr, ptr @shared, !align !{i64 8}, !noundef !{}
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @by_value(ptr byval([64 x i8]) align 8 %t)
  ret void
}

; Without it, the copy is what aligns the bytes.
; CHECK-LABEL: @not_known_to_be_aligned(
; CHECK: @by_value(ptr byval([64 x i8]) align 8 %t)
define void @not_known_to_be_aligned() {
  %t = alloca [64 x i8], align 8
  %p = load ptr, ptr @shared
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @by_value(ptr byval([64 x i8]) align 8 %t)
  ret void
}

; A callee that only reads a whole slot is given the original.
; CHECK-LABEL: @reads_whole_slot(
; CHECK: @inspect(ptr %p)
define void @reads_whole_slot(ptr %p) {
  %t = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @inspect(ptr %t)
  ret void
}

; From a pointer into a slot, it may read back to the start.
; CHECK-LABEL: @reads_from_inside(
; CHECK: @inspect(ptr %inside)
define void @reads_from_inside(ptr %p) {
  %t = alloca [64 x i8]
  %inside = getelementptr inbounds i8, ptr %t, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @inspect(ptr %inside)
  ret void
}

; A callee that may write the copy through another argument needs the copy.
; CHECK-LABEL: @writes_through_other_argument(
; CHECK: @read_and_write(ptr %t, ptr %t)
define void @writes_through_other_argument(ptr noalias %p) {
  %t = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @read_and_write(ptr %t, ptr %t)
  ret void
}

; One that may release before it reads needs it too, if the original is published later.
; CHECK-LABEL: @may_release(
; CHECK: @read_then_release(ptr %t)
define void @may_release() {
  %t = alloca [64 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @read_then_release(ptr %t)
  call void @keep(ptr %p)
  ret void
}

; The original need not be writable.
; CHECK-LABEL: @promised_to_be_writable(
; CHECK: call void @inspect({{.*}}%t)
define void @promised_to_be_writable(ptr %p) {
  %t = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  call void @inspect(ptr writable dereferenceable(64) %t)
  ret void
}
