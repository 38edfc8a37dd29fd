; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

declare void @unknown()
declare void @inspect(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare void @longjmp(ptr, i32) noreturn nounwind

; A callee may jump back to a caller, which then sees whichever `noalias` argument was written.
; CHECK-LABEL: @keeps_store_to_either_argument(
; CHECK: store i32 1
define void @keeps_store_to_either_argument(i1 %c, ptr noalias %a, ptr noalias %b) {
  %p = select i1 %c, ptr %a, ptr %b
  store i32 1, ptr %p
  call void @unknown() nounwind nosync
  store i32 2, ptr %p
  ret void
}

; It sees no slot.
; CHECK-LABEL: @removes_store_to_either_slot(
; CHECK-NOT: store i32 1
; CHECK: store i32 2
define void @removes_store_to_either_slot(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  %p = select i1 %c, ptr %a, ptr %b
  store i32 1, ptr %p
  call void @unknown() nounwind nosync
  store i32 2, ptr %p
  call void @inspect(ptr %p)
  ret void
}
