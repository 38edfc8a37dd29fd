; RUN: opt -S -passes='licm<flagged-stores>' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='licm<no-flagged-stores>' %s | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: @stores_at_exit_if_loop_did(
; CHECK-NOT: store i32
; CHECK: done:
; CHECK-NEXT: br i1
; CHECK: store i32
; OFF-LABEL: @stores_at_exit_if_loop_did(
; OFF: hit:
; OFF-NEXT: store i32 %i
define void @stores_at_exit_if_loop_did(ptr dereferenceable(4) align 4 %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_hit = icmp eq i32 %i, 7
  br i1 %is_hit, label %hit, label %latch
hit:
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %is_last = icmp eq i32 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @keeps_store_before_fence(
; CHECK: hit:
; CHECK-NEXT: store i32 %i
; OFF-LABEL: @keeps_store_before_fence(
define void @keeps_store_before_fence(ptr dereferenceable(4) align 4 %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_hit = icmp eq i32 %i, 7
  br i1 %is_hit, label %hit, label %latch
hit:
  store i32 %i, ptr %p
  br label %latch
latch:
  fence release
  %next = add i32 %i, 1
  %is_last = icmp eq i32 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}
