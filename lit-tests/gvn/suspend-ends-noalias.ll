; The caller of a coroutine runs at each suspension, and may write through its own pointer.
; RUN: opt -S -passes=gvn %s | FileCheck %s

; CHECK-LABEL: @suspends(
; CHECK: %after = load i32, ptr %p
define i32 @suspends(ptr noalias readonly %p) presplitcoroutine {
  %before = load i32, ptr %p
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  %after = load i32, ptr %p
  %change = sub i32 %after, %before
  ret i32 %change
}

declare void @step()

; CHECK-LABEL: @only_calls(
; CHECK: ret i32 0
define i32 @only_calls(ptr noalias readonly %p) {
  %before = load i32, ptr %p
  call void @step()
  %after = load i32, ptr %p
  %change = sub i32 %after, %before
  ret i32 %change
}
