; RUN: opt -S -passes='dse' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='dse<no-holes>' %s | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: @splits_memset(
; CHECK: %p, i8 0, i64 16,
; CHECK: [[TAIL:%.*]] = getelementptr inbounds i8, ptr %p, i64 224
; CHECK: [[TAIL]], i8 0, i64 32,
; OFF-LABEL: @splits_memset(
; OFF: i8 0, i64 256,
define void @splits_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 16 %p, i8 0, i64 256, i1 false)
  %middle = getelementptr i8, ptr %p, i64 16
  call void @llvm.memset.p0.i64(ptr %middle, i8 1, i64 208, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_memset_whose_middle_is_read(
; CHECK: i8 0, i64 256,
; OFF-LABEL: @keeps_memset_whose_middle_is_read(
define void @keeps_memset_whose_middle_is_read(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 16 %p, i8 0, i64 256, i1 false)
  %middle = getelementptr i8, ptr %p, i64 16
  call void @read(ptr %middle)
  call void @llvm.memset.p0.i64(ptr %middle, i8 1, i64 208, i1 false)
  ret void
}

declare void @read(ptr)
