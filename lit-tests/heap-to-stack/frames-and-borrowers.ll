; RUN: opt -S -passes=heap-to-stack %s | FileCheck %s

declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare noalias ptr @aligned_alloc(i64, i64)
declare i32 @setjmp(ptr) returns_twice
declare fastcc void @next()
declare void @borrow(ptr captures(none))
declare void @keep_rights(ptr captures(provenance)) nofree

; A small block that is only filled and freed moves.
; CHECK-LABEL: @moves_block(
; CHECK-NEXT: alloca
define void @moves_block() {
  %p = call ptr @malloc(i64 8)
  call void @fill(ptr %p)
  call void @free(ptr %p)
  ret void
}

; The slot has the alignment that was asked for.
; CHECK-LABEL: @aligns_as_asked(
; CHECK-NEXT: alloca [64 x i8], align 32
define void @aligns_as_asked() {
  %p = call ptr @aligned_alloc(i64 32, i64 64)
  call void @fill(ptr %p)
  call void @free(ptr %p)
  ret void
}

; A coroutine's frame is not the stack.
; CHECK-LABEL: @keeps_block_in_coroutine(
; CHECK-NEXT: %p = call
define void @keeps_block_in_coroutine() presplitcoroutine {
  %p = call ptr @malloc(i64 8)
  call void @fill(ptr %p)
  call void @free(ptr %p)
  ret void
}

; A sanitizer is to see the allocation.
; CHECK-LABEL: @keeps_sanitized_block(
; CHECK-NEXT: %p = call
define void @keeps_sanitized_block() sanitize_address {
  %p = call ptr @malloc(i64 8)
  call void @fill(ptr %p)
  call void @free(ptr %p)
  ret void
}

; After a second return, an allocation may run again with no loop in sight.
; CHECK-LABEL: @keeps_block_with_setjmp(
; CHECK-NEXT: %p = call
define void @keeps_block_with_setjmp(ptr %buffer) {
  %p = call ptr @malloc(i64 8)
  call void @fill(ptr %p)
  call void @free(ptr %p)
  %r = call i32 @setjmp(ptr %buffer)
  ret void
}

; A `fastcc` tail call before the return may have to reuse the frame.
; CHECK-LABEL: @keeps_block_before_tail_call(
; CHECK-NEXT: %p = call
define void @keeps_block_before_tail_call() {
  %p = call ptr @malloc(i64 8)
  call void @fill(ptr %p)
  call void @free(ptr %p)
  tail call fastcc void @next()
  ret void
}

; One that is not last cannot.
; CHECK-LABEL: @moves_block_before_inner_call(
; CHECK-NEXT: alloca
define void @moves_block_before_inner_call() {
  %p = call ptr @malloc(i64 8)
  tail call fastcc void @next()
  call void @fill(ptr %p)
  call void @free(ptr %p)
  ret void
}

; A bundle on the allocation would be lost.
; CHECK-LABEL: @keeps_allocation_with_bundle(
; CHECK-NEXT: %p = call
define void @keeps_allocation_with_bundle() {
  %p = call ptr @malloc(i64 8) [ "deopt"() ]
  call void @fill(ptr %p)
  call void @free(ptr %p)
  ret void
}

; A callee cannot free a `nofree` argument.
; CHECK-LABEL: @moves_block_lent_as_nofree(
; CHECK-NEXT: alloca
define void @moves_block_lent_as_nofree() {
  %p = call ptr @malloc(i64 8)
  call void @borrow(ptr nofree %p)
  ret void
}

; It can free any other that it may write.
; CHECK-LABEL: @keeps_block_that_callee_may_free(
; CHECK-NEXT: %p = call
define void @keeps_block_that_callee_may_free() {
  %p = call ptr @malloc(i64 8)
  call void @borrow(ptr %p)
  ret void
}

; A callee may keep the right to access the block without learning its address.
; CHECK-LABEL: @keeps_block_whose_provenance_escapes(
; CHECK-NEXT: %p = call
define void @keeps_block_whose_provenance_escapes() {
  %p = call ptr @malloc(i64 8)
  call void @keep_rights(ptr %p)
  ret void
}

; The blocks of one function share its room.
; CHECK-LABEL: @second_block_does_not_fit(
; CHECK: alloca [200 x i8]
; CHECK-NOT: alloca
; CHECK: %q = call ptr @malloc(i64 200)
define void @second_block_does_not_fit() {
  %p = call ptr @malloc(i64 200)
  %q = call ptr @malloc(i64 200)
  call void @fill(ptr %p)
  call void @fill(ptr %q)
  call void @free(ptr %q)
  call void @free(ptr %p)
  ret void
}

; Two small ones both fit.
; CHECK-LABEL: @second_block_fits(
; CHECK-NEXT: alloca [100 x i8]
; CHECK-NEXT: alloca [100 x i8]
define void @second_block_fits() {
  %p = call ptr @malloc(i64 100)
  %q = call ptr @malloc(i64 100)
  call void @fill(ptr %p)
  call void @fill(ptr %q)
  call void @free(ptr %q)
  call void @free(ptr %p)
  ret void
}
