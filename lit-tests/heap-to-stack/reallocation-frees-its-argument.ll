; RUN: opt -S -passes=heap-to-stack %s | FileCheck %s

declare ptr @get(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool"
declare ptr @resize(ptr allocptr readonly captures(none), i64) allockind("realloc") allocsize(1) "alloc-family"="pool"
declare ptr @duplicate(ptr readonly captures(none), i64)

; A callee that only reads the block cannot free it.
; CHECK-LABEL: @moves_block_that_is_copied(
; CHECK: alloca [8 x i8]
; CHECK-NOT: @get
; CHECK: call ptr @duplicate
define ptr @moves_block_that_is_copied() {
  %p = call ptr @get(i64 8)
  store i64 1, ptr %p
  %q = call ptr @duplicate(ptr %p, i64 16)
  ret ptr %q
}

; An `allocptr` argument goes back to the allocator, even if it is `readonly`.
; CHECK-LABEL: @keeps_block_that_is_reallocated(
; CHECK-NEXT: %p = call ptr @get(i64 8)
; CHECK: call ptr @resize(ptr %p, i64 16)
define ptr @keeps_block_that_is_reallocated() {
  %p = call ptr @get(i64 8)
  store i64 1, ptr %p
  %q = call ptr @resize(ptr %p, i64 16)
  ret ptr %q
}
