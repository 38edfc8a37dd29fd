; Blocks that are never freed all differ in address, and the slots of two calls need not.
; RUN: opt -S -passes='require<points-to>,function(heap-to-stack)' %s | FileCheck %s

declare noalias ptr @malloc(i64)
declare i64 @is_null(ptr captures(address_is_null)) memory(none)
declare i64 @address_of(ptr captures(address)) memory(none)

; CHECK-LABEL: @moves_block_that_is_tested_for_null(
; CHECK: @is_null(ptr %p.stack)
define i64 @moves_block_that_is_tested_for_null() {
  %box = alloca ptr
  %p = call ptr @malloc(i64 1)
  store ptr %p, ptr %box
  %result = call i64 @is_null(ptr %p)
  ret i64 %result
}

; CHECK-LABEL: @keeps_block_whose_address_is_kept(
; CHECK: call ptr @malloc
define i64 @keeps_block_whose_address_is_kept() {
  %box = alloca ptr
  %p = call ptr @malloc(i64 1)
  store ptr %p, ptr %box
  %result = call i64 @address_of(ptr %p)
  ret i64 %result
}
