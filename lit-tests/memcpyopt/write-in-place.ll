; RUN: opt -S -passes=memcpyopt -verify-memoryssa %s | FileCheck %s

declare void @make(ptr captures(none)) nounwind willreturn memory(argmem: write)
declare void @make_or_throw(ptr captures(none)) memory(argmem: write)
declare void @make_from_anything(ptr captures(none)) nounwind willreturn
declare void @update(ptr captures(none)) nounwind
declare void @read(ptr readonly captures(none)) nounwind
declare void @keep(ptr)

; CHECK-LABEL: @call_slot(
; CHECK-NEXT: call void @make(ptr %dest)
; CHECK-NEXT: ret void
define void @call_slot(ptr %dest) {
  %temporary = alloca [16 x i8], align 1
  call void @make(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %temporary, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_slot_if_callee_may_unwind(
; CHECK: @llvm.memcpy
define void @keeps_slot_if_callee_may_unwind(ptr noalias writable dereferenceable(16) %dest) {
  %temporary = alloca [16 x i8], align 1
  call void @make_or_throw(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %temporary, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_slot_if_callee_may_read_dest(
; CHECK: @llvm.memcpy
define void @keeps_slot_if_callee_may_read_dest(ptr %dest) {
  %temporary = alloca [16 x i8], align 1
  call void @make_from_anything(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %temporary, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_slot_if_dest_is_less_aligned(
; CHECK: @llvm.memcpy
define void @keeps_slot_if_dest_is_less_aligned(ptr %dest) {
  %temporary = alloca [16 x i8], align 16
  call void @make(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %dest, ptr %temporary, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @stack_move(
; CHECK-NEXT: [[SLOT:%.*]] = alloca
; CHECK-NEXT: @llvm.lifetime.start.p0(ptr [[SLOT]])
; CHECK-NEXT: @make(ptr [[SLOT]])
; CHECK-NEXT: @read(ptr [[SLOT]])
; CHECK-NEXT: @update(ptr [[SLOT]])
; CHECK-NEXT: @llvm.lifetime.end.p0(ptr [[SLOT]])
; CHECK-NEXT: ret void
define void @stack_move() {
  %old = alloca [16 x i8]
  %new = alloca [16 x i8]
  call void @llvm.lifetime.start.p0(ptr %old)
  call void @make(ptr %old)
  call void @read(ptr %old)
  call void @llvm.lifetime.start.p0(ptr %new)
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %old)
  call void @update(ptr %new)
  call void @llvm.lifetime.end.p0(ptr %new)
  ret void
}

; CHECK-LABEL: @keeps_slots_that_differ_while_both_live(
; CHECK: @llvm.memcpy
define void @keeps_slots_that_differ_while_both_live() {
  %old = alloca [16 x i8]
  %new = alloca [16 x i8]
  call void @make(ptr %old)
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 16, i1 false)
  call void @update(ptr %new)
  call void @read(ptr %old)
  ret void
}

; CHECK-LABEL: @keeps_slots_that_both_escape(
; CHECK: @llvm.memcpy
define void @keeps_slots_that_both_escape() {
  %old = alloca [16 x i8]
  %new = alloca [16 x i8]
  call void @keep(ptr %old)
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 16, i1 false)
  call void @keep(ptr %new)
  ret void
}

; CHECK-LABEL: @keeps_copy_of_argument_that_is_not_writable(
; CHECK: @llvm.memcpy
define void @keeps_copy_of_argument_that_is_not_writable(ptr noalias dead_on_return dereferenceable(16) %owned) {
  %local = alloca [16 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr %owned, i64 16, i1 false)
  call void @update(ptr %local)
  ret void
}
