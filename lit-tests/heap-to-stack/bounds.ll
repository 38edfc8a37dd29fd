; RUN: opt -S -passes=heap-to-stack -pass-remarks-missed=heap-to-stack %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t

; REMARK-COUNT-3: its size is not known to fit in what the stack frame may gain
; REMARK: its address escapes through

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @borrow(ptr captures(none)) nofree

; CHECK-LABEL: @fills_frame_of_leaf(
; CHECK: alloca [1024 x i8], align 16
; CHECK-NOT: {{@malloc|@free}}
; CHECK: ret
define void @fills_frame_of_leaf() norecurse {
  %p = call ptr @malloc(i64 1024)
  call void @borrow(ptr %p)
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_block_beyond_frame(
; CHECK: call ptr @malloc
define void @keeps_block_beyond_frame() norecurse {
  %p = call ptr @malloc(i64 1025)
  call void @borrow(ptr %p)
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @takes_less_where_recursion_is_possible(
; CHECK: alloca [256 x i8], align 16
; CHECK-NOT: {{@malloc|@free}}
; CHECK: ret
define void @takes_less_where_recursion_is_possible() {
  %p = call ptr @malloc(i64 256)
  call void @borrow(ptr %p)
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_block_where_recursion_is_possible(
; CHECK: call ptr @malloc
define void @keeps_block_where_recursion_is_possible() {
  %p = call ptr @malloc(i64 257)
  call void @borrow(ptr %p)
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_block_of_function_that_calls_itself(
; CHECK: call ptr @malloc
define void @keeps_block_of_function_that_calls_itself() {
  %p = call ptr @malloc(i64 8)
  call void @borrow(ptr %p)
  call void @keeps_block_of_function_that_calls_itself()
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @reuses_one_slot_in_loop(
; CHECK: alloca [8 x i8], align 16
; CHECK-NOT: {{@malloc|@free}}
; CHECK: ret
define void @reuses_one_slot_in_loop(i1 %again) {
entry:
  br label %loop
loop:
  %last = phi ptr [ null, %entry ], [ null, %loop ]
  %p = call ptr @malloc(i64 8)
  call void @borrow(ptr %p)
  call void @borrow(ptr %last)
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @keeps_block_that_next_iteration_reaches(
; CHECK: call ptr @malloc
define void @keeps_block_that_next_iteration_reaches(i1 %again) {
entry:
  br label %loop
loop:
  %last = phi ptr [ null, %entry ], [ %p, %loop ]
  %p = call ptr @malloc(i64 8)
  call void @borrow(ptr %p)
  call void @borrow(ptr %last)
  br i1 %again, label %loop, label %done
done:
  ret void
}
