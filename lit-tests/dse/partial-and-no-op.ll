; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

; CHECK-LABEL: @shortens_memset(
; CHECK: [[REST:%.*]] = getelementptr inbounds i8, ptr %p, i64 8
; CHECK: @llvm.memset.p0.i64(ptr align 8 [[REST]], i8 0, i64 24,
define void @shortens_memset(ptr %p, i64 %x) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 32, i1 false)
  store i64 %x, ptr %p
  ret void
}

; CHECK-LABEL: @keeps_bytes_read_before_they_are_overwritten(
; CHECK: @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 32,
define i8 @keeps_bytes_read_before_they_are_overwritten(ptr %p, i64 %x) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 32, i1 false)
  %v = load i8, ptr %p
  store i64 %x, ptr %p
  ret i8 %v
}

; CHECK-LABEL: @shortens_both_sides_of_copy(
; CHECK-DAG: [[TO:%.*]] = getelementptr inbounds i8, ptr %p, i64 8
; CHECK-DAG: [[FROM:%.*]] = getelementptr inbounds i8, ptr %q, i64 8
; CHECK: @llvm.memcpy.p0.p0.i64(ptr align 8 [[TO]], ptr align 8 [[FROM]], i64 24,
define void @shortens_both_sides_of_copy(ptr %p, ptr %q, i64 %x) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %p, ptr align 16 %q, i64 32, i1 false)
  store i64 %x, ptr %p
  ret void
}

; CHECK-LABEL: @merges_constants(
; CHECK-NEXT: store i32 513, ptr %p
; CHECK-NEXT: ret void
define void @merges_constants(ptr %p) {
  store i32 1, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %second
  ret void
}

; CHECK-LABEL: @keeps_constants_apart_around_load(
; CHECK: store i8 2
define i8 @keeps_constants_apart_around_load(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i8, ptr %q
  store i8 2, ptr %p
  ret i8 %v
}

; CHECK-LABEL: @removes_zero_after_memset(
; CHECK-NOT: store
; CHECK: ret
define void @removes_zero_after_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 32, i1 false)
  %middle = getelementptr i8, ptr %p, i64 8
  store i32 0, ptr %middle
  ret void
}

; CHECK-LABEL: @keeps_one_after_memset(
; CHECK: store i32 1
define void @keeps_one_after_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 1, i64 32, i1 false)
  %middle = getelementptr i8, ptr %p, i64 8
  store i32 1, ptr %middle
  ret void
}

; CHECK-LABEL: @removes_store_implied_by_branch(
; CHECK-NOT: store
; CHECK: ret
define void @removes_store_implied_by_branch(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %same = icmp eq i32 %old, %x
  br i1 %same, label %set, label %done
set:
  store i32 %x, ptr %p
  br label %done
done:
  ret void
}

; CHECK-LABEL: @keeps_store_on_other_branch(
; CHECK: store
define void @keeps_store_on_other_branch(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %same = icmp eq i32 %old, %x
  br i1 %same, label %done, label %set
set:
  store i32 %x, ptr %p
  br label %done
done:
  ret void
}
