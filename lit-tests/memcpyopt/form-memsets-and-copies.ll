; RUN: opt -S -passes=memcpyopt -verify-memoryssa %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @forms_memset(
; CHECK-NOT: store
; CHECK: @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 16,
define void @forms_memset(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 8
  store ptr null, ptr %second
  store i64 0, ptr %p
  ret void
}

; CHECK-LABEL: @keeps_stores_with_gap(
; CHECK-COUNT-2: store
define void @keeps_stores_with_gap(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 12
  store ptr null, ptr %second
  store i64 0, ptr %p
  ret void
}

; CHECK-LABEL: @keeps_stores_without_builtins(
; CHECK-COUNT-2: store
define void @keeps_stores_without_builtins(ptr %p) "no-builtin-memset" {
  %second = getelementptr i8, ptr %p, i64 8
  store ptr null, ptr %second
  store i64 0, ptr %p
  ret void
}

; CHECK-LABEL: @turns_aggregate_pair_into_copy(
; CHECK-NEXT: @llvm.memcpy.p0.p0.i64(ptr align 8 %dest, ptr align 8 %source, i64 16,
define void @turns_aggregate_pair_into_copy(ptr noalias %dest, ptr %source) {
  %v = load { i64, i64 }, ptr %source
  store { i64, i64 } %v, ptr %dest
  ret void
}

; CHECK-LABEL: @keeps_pair_around_store_to_source(
; CHECK-NEXT: load
define void @keeps_pair_around_store_to_source(ptr noalias %dest, ptr %source) {
  %v = load { i64, i64 }, ptr %source
  store i8 1, ptr %source
  store { i64, i64 } %v, ptr %dest
  ret void
}
