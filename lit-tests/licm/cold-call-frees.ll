; RUN: opt -S -passes='licm<flagged-stores>' -verify-memoryssa %s | FileCheck %s

declare i1 @finish(ptr) cold

; CHECK-LABEL: @reloads_after_call_that_frees_nothing(
; CHECK: call i1 @finish
; CHECK-NEXT: load i32
define i32 @reloads_after_call_that_frees_nothing(ptr dereferenceable(4) align 4 %this) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %this
  %next = add i32 %v, 1
  store i32 %next, ptr %this
  %is_full = icmp eq i32 %next, 1000
  br i1 %is_full, label %rare, label %latch
rare:
  %is_gone = call i1 @finish(ptr %this) nofree
  br i1 %is_gone, label %done, label %latch
latch:
  br label %loop
done:
  ret i32 %v
}

; CHECK-LABEL: @reads_nothing_after_delete_this(
; CHECK: call i1 @finish
; CHECK-NEXT: br i1 %is_gone
define i32 @reads_nothing_after_delete_this(ptr dereferenceable(4) align 4 %this) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %this
  %next = add i32 %v, 1
  store i32 %next, ptr %this
  %is_full = icmp eq i32 %next, 1000
  br i1 %is_full, label %rare, label %latch
rare:
  %is_gone = call i1 @finish(ptr %this)
  br i1 %is_gone, label %done, label %latch
latch:
  br label %loop
done:
  ret i32 %v
}
