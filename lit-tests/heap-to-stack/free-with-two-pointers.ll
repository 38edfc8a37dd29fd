; @put frees its first argument, and keeps its books in the second.
; RUN: opt -S -passes='require<points-to>,function(heap-to-stack)' %s | FileCheck %s

declare noalias ptr @malloc(i64)
declare void @put(ptr allocptr captures(none), ptr captures(none)) allockind("free") memory(argmem: readwrite)

; CHECK-LABEL: @removes_free_of_the_block(
; CHECK-NOT: {{@malloc|@put}}
; CHECK: ret void
define void @removes_free_of_the_block() {
  %box = alloca ptr
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %box
  call void @put(ptr %p, ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_free_of_another_block(
; CHECK: call void @put(ptr %other, ptr %p)
define void @keeps_free_of_another_block(ptr %other) {
  %box = alloca ptr
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %box
  call void @put(ptr %other, ptr %p)
  ret void
}
