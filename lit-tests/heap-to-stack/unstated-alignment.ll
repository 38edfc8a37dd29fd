; RUN: opt -S -passes=heap-to-stack %s | FileCheck %s

; An allocator may align its blocks more than its attributes say, and the program may rely on that.

declare ptr @valloc(i64) allockind("alloc,uninitialized") allocsize(0)
declare ptr @get(i64) allockind("alloc,uninitialized") allocsize(0)
declare void @use(ptr captures(none)) nofree

; CHECK-LABEL: @keeps_page_aligned_block(
; CHECK: call ptr @valloc
define void @keeps_page_aligned_block() {
  %p = call ptr @valloc(i64 64)
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @moves_plain_block(
; CHECK: alloca [64 x i8], align 16
define void @moves_plain_block() {
  %p = call ptr @get(i64 64)
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @aligns_slot_for_store(
; CHECK: alloca [64 x i8], align 32
define void @aligns_slot_for_store(<8 x float> %v) {
  %p = call ptr @get(i64 64)
  %second = getelementptr i8, ptr %p, i64 32
  store <8 x float> %v, ptr %second, align 32
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @aligns_slot_for_argument(
; CHECK: alloca [64 x i8], align 64
define void @aligns_slot_for_argument() {
  %p = call ptr @get(i64 64)
  call void @use(ptr align 64 %p)
  ret void
}

; CHECK-LABEL: @keeps_block_with_costly_alignment(
; CHECK: call ptr @get
define void @keeps_block_with_costly_alignment() {
  %p = call ptr @get(i64 128)
  call void @use(ptr align 128 %p)
  ret void
}
