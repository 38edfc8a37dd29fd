; RUN: opt -S -passes='memcpyopt<no-coalesce>' -verify-memoryssa %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64-S128"

declare void @by_value(ptr byval([16 x i8]) align 8)
declare void @reads(ptr readonly captures(none)) memory(argmem: read)
declare void @keeps(ptr readonly) memory(argmem: read, inaccessiblemem: write)

; CHECK-LABEL: @forwards_at_offset(
; CHECK: [[FROM:%.*]] = getelementptr inbounds i8, ptr %source, i64 4
; CHECK: @llvm.memcpy.p0.p0.i64(ptr align 1 %dest, ptr align 1 [[FROM]], i64 8,
define void @forwards_at_offset(ptr noalias %dest, ptr noalias %middle, ptr %source) {
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %source, i64 16, i1 false)
  %part = getelementptr i8, ptr %middle, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %part, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_copy_when_source_changes(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %middle,
define void @keeps_copy_when_source_changes(ptr noalias %dest, ptr noalias %middle, ptr %source) {
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %source, i64 16, i1 false)
  store i8 0, ptr %source
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %middle, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @moves_when_ends_may_overlap(
; CHECK: @llvm.memmove.p0.p0.i64(ptr align 1 %dest, ptr align 1 %source,
define void @moves_when_ends_may_overlap(ptr %dest, ptr noalias %middle, ptr %source) {
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %source, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %middle, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @copies_memset(
; CHECK: @llvm.memset.p0.i64(ptr align 1 %dest, i8 7, i64 8,
define void @copies_memset(ptr %dest, ptr %source) {
  call void @llvm.memset.p0.i64(ptr %source, i8 7, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %source, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_copy_longer_than_memset(
; CHECK: @llvm.memcpy
define void @keeps_copy_longer_than_memset(ptr %dest, ptr %source) {
  call void @llvm.memset.p0.i64(ptr %source, i8 7, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %source, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @removes_copy_of_undefined(
; CHECK-NOT: @llvm.memcpy
; CHECK: ret
define void @removes_copy_of_undefined(ptr %dest) {
  %local = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %local, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_copy_of_partly_defined(
; CHECK: @llvm.memcpy
define void @keeps_copy_of_partly_defined(ptr %dest, i8 %x) {
  %local = alloca [16 x i8]
  store i8 %x, ptr %local
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %local, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @turns_disjoint_move_into_copy(
; CHECK: @llvm.memcpy
define void @turns_disjoint_move_into_copy(ptr noalias %dest, ptr %source) {
  call void @llvm.memmove.p0.p0.i64(ptr %dest, ptr %source, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_move_that_may_overlap(
; CHECK: @llvm.memmove
define void @keeps_move_that_may_overlap(ptr %dest, ptr %source) {
  call void @llvm.memmove.p0.p0.i64(ptr %dest, ptr %source, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @passes_original(
; CHECK: @reads(ptr %source)
; CHECK: @by_value(ptr byval([16 x i8]) align 8 %source)
define void @passes_original(ptr %source) {
  %local = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr align 8 %source, i64 16, i1 false)
  call void @reads(ptr %local)
  call void @by_value(ptr byval([16 x i8]) align 8 %local)
  ret void
}

; CHECK-LABEL: @keeps_copy_of_misaligned_original(
; CHECK: @reads(ptr %local)
; CHECK: @by_value(ptr byval([16 x i8]) align 8 %local)
define void @keeps_copy_of_misaligned_original(ptr %source) {
  %local = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr align 4 %source, i64 16, i1 false)
  call void @reads(ptr %local)
  call void @by_value(ptr byval([16 x i8]) align 8 %local)
  ret void
}

; CHECK-LABEL: @keeps_copy_that_callee_captures(
; CHECK: @keeps(ptr %local)
define void @keeps_copy_that_callee_captures(ptr %source) {
  %local = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr align 8 %source, i64 16, i1 false)
  call void @keeps(ptr %local)
  ret void
}
