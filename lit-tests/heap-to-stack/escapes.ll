; RUN: opt -S -passes='function-attrs,require<points-to>,function(heap-to-stack)' %s | FileCheck %s

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @borrow(ptr captures(none)) nofree

define internal void @fill(ptr %box) {
  %p = load ptr, ptr %box
  store i32 3, ptr %p
  ret void
}

define internal void @release(ptr %box) {
  %p = load ptr, ptr %box
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @follows_pointer_through_memory(
; CHECK: alloca [8 x i8], align 16
; CHECK-NOT: {{@malloc|@free}}
; CHECK: ret
define void @follows_pointer_through_memory() {
  %box = alloca ptr
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %box
  call void @fill(ptr %box)
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_block_that_callee_frees(
; CHECK: call ptr @malloc
define void @keeps_block_that_callee_frees() {
  %box = alloca ptr
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %box
  call void @release(ptr %box)
  ret void
}

; CHECK-LABEL: @keeps_block_that_caller_reaches(
; CHECK: call ptr @malloc
define void @keeps_block_that_caller_reaches(ptr %out) {
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %out
  ret void
}

; Two calls give two numbers, since neither block is freed.
; CHECK-LABEL: @keeps_block_whose_address_is_returned(
; CHECK: call ptr @malloc
define i64 @keeps_block_whose_address_is_returned() {
  %p = call ptr @malloc(i64 1)
  %id = ptrtoaddr ptr %p to i64
  ret i64 %id
}
