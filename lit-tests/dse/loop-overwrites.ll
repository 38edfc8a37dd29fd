; RUN: opt -S -passes='dse' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='dse<no-loop-overwrites>' %s | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: @removes_memset(
; CHECK-NOT: @llvm.memset
; CHECK: ret void
; OFF-LABEL: @removes_memset(
; OFF: i8 7, i64 16,
define void @removes_memset(ptr %array) {
entry:
  call void @llvm.memset.p0.i64(ptr %array, i8 7, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i8 [ 15, %entry ], [ %next, %loop ]
  %index = zext i8 %i to i64
  %p = getelementptr i8, ptr %array, i64 %index
  store i8 1, ptr %p
  %next = add i8 %i, -1
  %is_last = icmp slt i8 %i, 1
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @keeps_byte_that_loop_stops_short_of(
; CHECK: %array, i8 7, i64 1,
; OFF-LABEL: @keeps_byte_that_loop_stops_short_of(
define void @keeps_byte_that_loop_stops_short_of(ptr %array) {
entry:
  call void @llvm.memset.p0.i64(ptr %array, i8 7, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i8 [ 15, %entry ], [ %next, %loop ]
  %index = zext i8 %i to i64
  %p = getelementptr i8, ptr %array, i64 %index
  store i8 1, ptr %p
  %next = add i8 %i, -1
  %is_last = icmp slt i8 %i, 2
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @keeps_byte_that_wrapped_index_misses(
; CHECK: %array, i8 7, i64 1,
define void @keeps_byte_that_wrapped_index_misses(ptr %array) {
entry:
  call void @llvm.memset.p0.i64(ptr %array, i8 7, i64 16, i1 false)
  %rest = getelementptr i8, ptr %array, i64 1
  br label %loop
loop:
  %i = phi i8 [ 15, %entry ], [ %next, %loop ]
  %index = zext i8 %i to i64
  %p = getelementptr i8, ptr %rest, i64 %index
  store i8 1, ptr %p
  %next = add i8 %i, -1
  %is_last = icmp slt i8 %i, 0
  br i1 %is_last, label %done, label %loop
done:
  ret void
}
