; RUN: opt -S -passes='memcpyopt' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='memcpyopt<no-coalesce>' %s | FileCheck %s --check-prefix=OFF

declare void @update(ptr captures(none))

; CHECK-LABEL: @merges_slots(
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
; OFF-LABEL: @merges_slots(
; OFF: @llvm.memcpy
define void @merges_slots() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @update(ptr %a)
  call void @update(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @update(ptr %b)
  ret void
}

; CHECK-LABEL: @keeps_slots_that_are_live_together(
; CHECK: @llvm.memcpy
; OFF-LABEL: @keeps_slots_that_are_live_together(
define void @keeps_slots_that_are_live_together() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @update(ptr %a)
  call void @update(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @update(ptr %b)
  call void @update(ptr %a)
  ret void
}
