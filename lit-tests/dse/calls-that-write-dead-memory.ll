; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

declare void @use(i32) memory(none) nounwind willreturn
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare i32 @__gxx_personality_v0(...)
declare void @fill_or_stop(ptr captures(none)) memory(argmem: write) nounwind
declare void @fill_and_count(ptr captures(none)) memory(argmem: write, inaccessiblemem: write) nounwind willreturn
declare i32 @fill_and_tell(ptr captures(none)) memory(argmem: write) nounwind willreturn

; A call that only writes a slot that nothing reads goes.
; CHECK-LABEL: @removes_call(
; CHECK-NOT: call
; CHECK: ret void
define void @removes_call() {
  %slot = alloca i32
  call void @fill(ptr %slot)
  ret void
}

; It stays if it may not return.
; CHECK-LABEL: @keeps_call_that_may_stop(
; CHECK: call void @fill_or_stop
define void @keeps_call_that_may_stop() {
  %slot = alloca i32
  call void @fill_or_stop(ptr %slot)
  ret void
}

; It stays if it writes anything else.
; CHECK-LABEL: @keeps_call_with_hidden_write(
; CHECK: call void @fill_and_count
define void @keeps_call_with_hidden_write() {
  %slot = alloca i32
  call void @fill_and_count(ptr %slot)
  ret void
}

; It stays if its result is used.
; CHECK-LABEL: @keeps_call_with_result(
; CHECK: call i32 @fill_and_tell
define void @keeps_call_with_result() {
  %slot = alloca i32
  %r = call i32 @fill_and_tell(ptr %slot)
  call void @use(i32 %r)
  ret void
}

; An `invoke` ends its block, and stays.
; CHECK-LABEL: @keeps_invoke(
; CHECK: invoke void @fill
define void @keeps_invoke() personality ptr @__gxx_personality_v0 {
entry:
  %slot = alloca i32
  invoke void @fill(ptr %slot) to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; Assembly with side effects stays.
; CHECK-LABEL: @keeps_assembly(
; CHECK: asm sideeffect
define void @keeps_assembly() {
  %slot = alloca i32
  call void asm sideeffect "", "r"(ptr captures(none) %slot) memory(argmem: write) nounwind willreturn
  ret void
}

; So does a `musttail` call.
; CHECK-LABEL: @keeps_musttail_call(
; CHECK: musttail call
define void @keeps_musttail_call(ptr dead_on_return %p) {
  musttail call void @fill(ptr %p)
  ret void
}
