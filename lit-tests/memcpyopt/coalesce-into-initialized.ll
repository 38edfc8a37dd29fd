; A function that unwinds before its copy leaves the caller's bytes as they were, whatever `initializes` says.
; RUN: opt -S -passes=memcpyopt -verify-memoryssa %s | FileCheck %s

declare void @fill(ptr writeonly captures(none)) nounwind
declare void @update(ptr captures(none)) nounwind
declare void @may_throw()

; CHECK-LABEL: @works_in_argument_that_dies_on_unwind(
; CHECK: @fill(ptr %out)
define void @works_in_argument_that_dies_on_unwind(ptr noalias writable dead_on_unwind dereferenceable(64) initializes((0, 64)) %out) {
  %slot = alloca [64 x i8]
  call void @fill(ptr %slot)
  call void @fill(ptr %slot)
  call void @may_throw()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @keeps_slot_if_caller_may_look(
; CHECK: @fill(ptr %slot)
define void @keeps_slot_if_caller_may_look(ptr noalias writable dereferenceable(64) initializes((0, 64)) %out) {
  %slot = alloca [64 x i8]
  call void @fill(ptr %slot)
  call void @fill(ptr %slot)
  call void @may_throw()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 64, i1 false)
  ret void
}

; The slot's unwritten bytes are undef, and the argument's would be read as poison.
; CHECK-LABEL: @keeps_slot_that_is_read_unwritten(
; CHECK: @update(ptr %slot)
define void @keeps_slot_that_is_read_unwritten(ptr noalias writable dead_on_unwind dereferenceable(64) initializes((0, 64)) %out) {
  %slot = alloca [64 x i8]
  call void @update(ptr %slot)
  call void @update(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 64, i1 false)
  ret void
}
