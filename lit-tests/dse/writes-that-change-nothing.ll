; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

declare void @unknown()
declare void @keep(ptr)
declare void @use(i32) memory(none) nounwind willreturn
declare void @inspect(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare noalias ptr @malloc(i64)
declare noalias ptr @calloc(i64, i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; A store of what was just loaded from there goes.
; CHECK-LABEL: @writes_back(
; CHECK-NOT: store
; CHECK: ret void
define void @writes_back(ptr %p) {
  %v = load i32, ptr %p
  call void @use(i32 %v)
  store i32 %v, ptr %p
  ret void
}

; It stays if the bytes may have changed since.
; CHECK-LABEL: @restores(
; CHECK: @unknown
; CHECK-NEXT: store
define void @restores(ptr %p) {
  %v = load i32, ptr %p
  call void @unknown()
  store i32 %v, ptr %p
  ret void
}

; Any bytes may stand for poison.
; CHECK-LABEL: @stores_poison(
; CHECK-NOT: store
; CHECK: ret void
define void @stores_poison(ptr %p) {
  store i32 poison, ptr %p
  ret void
}

; A second store of one value goes, although the first is read.
; CHECK-LABEL: @stores_twice(
; CHECK: @inspect
; CHECK-NEXT: ret void
define void @stores_twice(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  call void @inspect(ptr %p)
  store i32 %x, ptr %p
  ret void
}

; So does a second memset of one byte.
; CHECK-LABEL: @fills_twice(
; CHECK: @inspect
; CHECK-NEXT: ret void
define void @fills_twice(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 32, i1 false)
  call void @inspect(ptr %p)
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 32, i1 false)
  ret void
}

; A volatile one stays.
; CHECK-LABEL: @fills_again_volatile(
; CHECK: @inspect
; CHECK-NEXT: @llvm.memset
define void @fills_again_volatile(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 32, i1 false)
  call void @inspect(ptr %p)
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 32, i1 true)
  ret void
}

; A block from `calloc` holds zeros already.
; CHECK-LABEL: @zero_into_cleared_block(
; CHECK-NOT: store
; CHECK: ret void
define void @zero_into_cleared_block() {
  %p = call ptr @calloc(i64 1, i64 8)
  store i32 0, ptr %p
  call void @keep(ptr %p)
  ret void
}

; It holds nothing else.
; CHECK-LABEL: @one_into_cleared_block(
; CHECK: store
define void @one_into_cleared_block() {
  %p = call ptr @calloc(i64 1, i64 8)
  store i32 -1, ptr %p
  call void @keep(ptr %p)
  ret void
}

; A block from `malloc` may hold anything.
; CHECK-LABEL: @zero_into_new_block(
; CHECK: store
define void @zero_into_new_block() {
  %p = call ptr @malloc(i64 8)
  store i32 0, ptr %p
  call void @keep(ptr %p)
  ret void
}
