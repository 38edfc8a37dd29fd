; RUN: opt -S -passes=sroa %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64-ni:1"

; CHECK-LABEL: @keeps_the_rest_in_a_smaller_slot(
; CHECK-NEXT: %record.sroa.1 = alloca [96 x i8], align 4
; CHECK-NEXT: call void @llvm.lifetime.start.p0(ptr %record.sroa.1)
; CHECK: @llvm.memcpy{{.*}}(ptr align 4 %record.sroa.1, ptr align 4 %{{.*}}, i64 96,
; CHECK-NEXT: store i32 7, ptr %to, align 8
; CHECK: @llvm.memcpy{{.*}}(ptr align 4 %{{.*}}, ptr align 4 %record.sroa.1, i64 96,
define void @keeps_the_rest_in_a_smaller_slot(ptr %to, ptr %from) {
  %record = alloca [100 x i8], align 8
  call void @llvm.lifetime.start.p0(ptr %record)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %record, ptr align 8 %from, i64 100, i1 false)
  store i32 7, ptr %record
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %record, i64 100, i1 false)
  ret void
}

; CHECK-LABEL: @carries_cuts_and_types_through_copies(
; CHECK-NEXT: [[AT:%.*]] = getelementptr inbounds i8, ptr %from, i64 8
; CHECK-NEXT: [[P:%.*]] = load ptr, ptr [[AT]], align 1, !tbaa
; CHECK-NEXT: ret ptr [[P]]
define ptr @carries_cuts_and_types_through_copies(ptr %from) {
  %a = alloca [24 x i8]
  %b = alloca [24 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %from, i64 24, i1 false), !tbaa.struct !0
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 24, i1 false)
  %field = getelementptr i8, ptr %b, i64 8
  %p = load ptr, ptr %field
  ret ptr %p
}

; CHECK-LABEL: @reads_a_fill(
; CHECK-NEXT: ret i16 257
define i16 @reads_a_fill() {
  %a = alloca [64 x i8]
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 64, i1 false)
  %v = load i16, ptr %a
  ret i16 %v
}

; CHECK-LABEL: @keeps_a_fill_of_variable_length(
; CHECK: load i16, ptr %a
define i16 @keeps_a_fill_of_variable_length(i64 %n) {
  %a = alloca [64 x i8]
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 %n, i1 false)
  %v = load i16, ptr %a
  ret i16 %v
}

; CHECK-LABEL: @keeps_an_overlapping_move(
; CHECK: call void @llvm.memmove
define i32 @keeps_an_overlapping_move(i32 %x, i32 %y) {
  %a = alloca [3 x i32]
  %second = getelementptr i8, ptr %a, i64 4
  %third = getelementptr i8, ptr %a, i64 8
  store i32 %x, ptr %a
  store i32 %y, ptr %second
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %a, i64 8, i1 false)
  %v = load i32, ptr %third
  ret i32 %v
}

; CHECK-LABEL: @keeps_a_non_integral_pointer_out_of_integers(
; CHECK-NOT: ptrtoint
; CHECK: load i64, ptr %a
define i64 @keeps_a_non_integral_pointer_out_of_integers(ptr addrspace(1) %p) {
  %a = alloca i64
  store ptr addrspace(1) %p, ptr %a
  %v = load i64, ptr %a
  ret i64 %v
}

!0 = !{i64 8, i64 8, !1}
!1 = !{!2, !2, i64 0}
!2 = !{!"pointer", !3, i64 0}
!3 = !{!"root"}
