; A write that covers only a part of a pointer leaves its object as it is, and its offset unknown.
; RUN: opt -disable-output -passes='print<points-to>' -aa-pipeline=andersen-aa %s 2>&1 | FileCheck %s
; RUN: opt -disable-output -passes='print<points-to>' -aa-pipeline=sfs-aa %s 2>&1 | FileCheck %s

@page = internal global [4 x i64] zeroinitializer, align 256
@zeros = internal constant [2 x i64] zeroinitializer, align 8
@packed = internal global <{ i32, ptr, i32 }> <{ i32 0, ptr getelementptr (i8, ptr @page, i64 8), i32 0 }>, align 8
declare void @clear(ptr writeonly captures(none)) nocallback memory(argmem: write)

; CHECK-LABEL: Function: short_memset
; CHECK: %p -> {@page}
define void @short_memset() {
  %slot = alloca ptr
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %slot
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 1, i1 false)
  %p = load ptr, ptr %slot
  ret void
}

; CHECK-LABEL: Function: memset_of_any_length
; CHECK: %p -> {@page}
define void @memset_of_any_length(i64 %n) {
  %slot = alloca ptr
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %slot
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 %n, i1 false)
  %p = load ptr, ptr %slot
  ret void
}

; CHECK-LABEL: Function: memset_of_whole_pointers
; CHECK: %p -> {@page+8}
define void @memset_of_whole_pointers(i64 %n) {
  %slot = alloca ptr
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %slot
  %bytes = shl i64 %n, 3
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 %bytes, i1 false)
  %p = load ptr, ptr %slot
  ret void
}

; CHECK-LABEL: Function: memcpy_that_ends_in_second_pointer
; CHECK: %first -> {@page+8}
; CHECK: %second -> {@page}
define void @memcpy_that_ends_in_second_pointer() {
  %pair = alloca [2 x ptr]
  %end = getelementptr i8, ptr %pair, i64 8
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %end
  call void @llvm.memcpy.p0.p0.i64(ptr %pair, ptr @zeros, i64 9, i1 false)
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %pair
  %first = load ptr, ptr %pair
  %second = load ptr, ptr %end
  ret void
}

; CHECK-LABEL: Function: misaligned_store
; CHECK: %p -> {@page}
define void @misaligned_store() {
  %pair = alloca [2 x ptr]
  %end = getelementptr i8, ptr %pair, i64 8
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %end
  %before = getelementptr i8, ptr %pair, i64 1
  store i64 0, ptr %before, align 1
  %p = load ptr, ptr %end
  ret void
}

; CHECK-LABEL: Function: aligned_store_over_misaligned_pointer
; CHECK: %p -> {@page}
define void @aligned_store_over_misaligned_pointer() {
  store i64 0, ptr @packed, align 8
  %p = load ptr, ptr getelementptr (i8, ptr @packed, i64 4), align 4
  ret void
}

; CHECK-LABEL: Function: byte_that_is_not_zero
; CHECK: %p -> {outside, @page}
define void @byte_that_is_not_zero() {
  %slot = alloca ptr
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %slot
  store i8 16, ptr %slot
  %p = load ptr, ptr %slot
  ret void
}

; CHECK-LABEL: Function: call_that_only_writes
; CHECK: %p -> {outside, @page}
define void @call_that_only_writes() {
  %slot = alloca ptr
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %slot
  call void @clear(ptr %slot)
  %p = load ptr, ptr %slot
  ret void
}

; CHECK-LABEL: Function: byte_in_another_field
; CHECK: %p -> {@page+8}
define void @byte_in_another_field() {
  %pair = alloca [2 x ptr]
  store ptr getelementptr (i8, ptr @page, i64 8), ptr %pair
  %flag = getelementptr i8, ptr %pair, i64 8
  store i8 0, ptr %flag
  %p = load ptr, ptr %pair
  ret void
}
