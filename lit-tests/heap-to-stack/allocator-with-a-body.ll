; @put writes a header in front of its block, which a stack slot does not have.
; RUN: opt -S -passes='function-attrs,require<points-to>,function(heap-to-stack)' %s | FileCheck %s

declare ptr @get(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool"

define internal void @put(ptr allocptr %p) allockind("free") "alloc-family"="pool" {
  %header = getelementptr i64, ptr %p, i64 -1
  store i64 0, ptr %header
  ret void
}

define internal void @release(ptr %p) {
  call void @put(ptr %p)
  ret void
}

; CHECK-LABEL: @removes_free_with_its_block(
; CHECK-NOT: {{@get|@put}}
; CHECK: ret void
define void @removes_free_with_its_block() {
  %box = alloca ptr
  %p = call ptr @get(i64 8)
  store ptr %p, ptr %box
  call void @put(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_block_that_callee_frees(
; CHECK: call ptr @get
define void @keeps_block_that_callee_frees() {
  %p = call ptr @get(i64 8)
  call void @release(ptr %p)
  ret void
}

; Every block of the pool has room to grow.
define internal noalias ptr @grow(ptr allocptr %p, i64 %size) allockind("realloc") allocsize(1) "alloc-family"="pool" {
  ret ptr %p
}

define internal ptr @same(ptr %p) {
  ret ptr %p
}

; CHECK-LABEL: @moves_block_that_is_passed_through(
; CHECK-NOT: @get
; CHECK: ret void
define void @moves_block_that_is_passed_through() {
  %p = call ptr @get(i64 8)
  %q = call ptr @same(ptr %p)
  store i64 1, ptr %q
  ret void
}

; CHECK-LABEL: @keeps_block_that_is_reallocated(
; CHECK: call ptr @get
define void @keeps_block_that_is_reallocated() {
  %p = call ptr @get(i64 8)
  %q = call ptr @grow(ptr %p, i64 16)
  store i128 1, ptr %q
  ret void
}
