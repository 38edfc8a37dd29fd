; RUN: opt -S -passes='memcpyopt' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='memcpyopt<no-widen>' %s | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: @takes_in_tag(
; CHECK-NOT: store
; CHECK: @llvm.memcpy{{.*}} i64 32,
; OFF-LABEL: @takes_in_tag(
; OFF: store i64 %tag
; OFF: i64 24,
define void @takes_in_tag(ptr noalias %to, ptr %from) {
  %tag = load i64, ptr %from
  store i64 %tag, ptr %to
  %to.rest = getelementptr i8, ptr %to, i64 8
  %from.rest = getelementptr i8, ptr %from, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %to.rest, ptr %from.rest, i64 24, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_parts_if_wholes_may_overlap(
; CHECK: store i64 %tag
; CHECK: i64 24,
; OFF-LABEL: @keeps_parts_if_wholes_may_overlap(
define void @keeps_parts_if_wholes_may_overlap(ptr %to, ptr %from) {
  %tag = load i64, ptr %from
  store i64 %tag, ptr %to
  %to.rest = getelementptr i8, ptr %to, i64 8
  %from.rest = getelementptr i8, ptr %from, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %to.rest, ptr %from.rest, i64 24, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_type_of_length_that_fits(
; CHECK-NOT: store
; CHECK: @llvm.memcpy{{.*}} i8 -1,
define void @keeps_type_of_length_that_fits(ptr noalias %to, ptr %from) {
  %tag = load i64, ptr %from
  store i64 %tag, ptr %to
  %to.rest = getelementptr i8, ptr %to, i64 8
  %from.rest = getelementptr i8, ptr %from, i64 8
  call void @llvm.memcpy.p0.p0.i8(ptr %to.rest, ptr %from.rest, i8 247, i1 false)
  ret void
}

; CHECK-LABEL: @widens_type_of_length_that_overflows(
; CHECK-NOT: store
; CHECK: @llvm.memcpy{{.*}} i64 256,
define void @widens_type_of_length_that_overflows(ptr noalias %to, ptr %from) {
  %tag = load i64, ptr %from
  store i64 %tag, ptr %to
  %to.rest = getelementptr i8, ptr %to, i64 8
  %from.rest = getelementptr i8, ptr %from, i64 8
  call void @llvm.memcpy.p0.p0.i8(ptr %to.rest, ptr %from.rest, i8 248, i1 false)
  ret void
}
