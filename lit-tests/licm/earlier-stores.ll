; RUN: opt -S -passes='licm' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='licm<no-earlier-stores>' %s | FileCheck %s --check-prefix=OFF

declare void @unlock()

; CHECK-LABEL: @writes_back_what_was_just_stored(
; CHECK: hit:
; CHECK-NOT: store
; CHECK: done:
; CHECK: store i32
; OFF-LABEL: @writes_back_what_was_just_stored(
; OFF: hit:
; OFF-NEXT: store i32 %i
define void @writes_back_what_was_just_stored(ptr dereferenceable(4) align 4 %p, i32 %n) {
entry:
  store i32 0, ptr %p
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

; CHECK-LABEL: @keeps_store_once_bytes_may_be_shared(
; CHECK: hit:
; CHECK-NEXT: store i32 %i
; OFF-LABEL: @keeps_store_once_bytes_may_be_shared(
define void @keeps_store_once_bytes_may_be_shared(ptr dereferenceable(4) align 4 %p, i32 %n) {
entry:
  store i32 0, ptr %p
  call void @unlock()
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
