; A few intrinsics can throw. Inlined at an invoke, a call of one has to unwind to that invoke's pad.
; RUN: opt -S -passes=inline %s | FileCheck %s

; CHECK-LABEL: define i32 @f(
; CHECK: invoke void @{{llvm.coro.resume|resume}}(

declare void @llvm.coro.resume(ptr)
declare i32 @__gxx_personality_v0(...)
define internal void @resume(ptr %h) {
  call void @llvm.coro.resume(ptr %h)
  ret void
}
define i32 @f(ptr %h) personality ptr @__gxx_personality_v0 {
  invoke void @resume(ptr %h) to label %ok unwind label %pad
ok:
  ret i32 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
