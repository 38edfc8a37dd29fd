; RUN: opt -S -passes='licm' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='licm<no-allowspeculation>' %s | FileCheck %s --check-prefix=OFF

declare void @use(i32) memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @hoists_load_that_cannot_fault(
; CHECK-NEXT: entry:
; CHECK-NEXT: load i32
; OFF-LABEL: @hoists_load_that_cannot_fault(
; OFF: hit:
; OFF-NEXT: load i32
define void @hoists_load_that_cannot_fault(ptr dereferenceable(4) align 4 %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_hit = icmp eq i32 %i, 7
  br i1 %is_hit, label %hit, label %latch
hit:
  %v = load i32, ptr %p
  call void @use(i32 %v)
  br label %latch
latch:
  %next = add i32 %i, 1
  %is_last = icmp eq i32 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @keeps_load_that_may_fault(
; CHECK: hit:
; CHECK-NEXT: load i32
; OFF-LABEL: @keeps_load_that_may_fault(
define void @keeps_load_that_may_fault(ptr align 4 %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_hit = icmp eq i32 %i, 7
  br i1 %is_hit, label %hit, label %latch
hit:
  %v = load i32, ptr %p
  call void @use(i32 %v)
  br label %latch
latch:
  %next = add i32 %i, 1
  %is_last = icmp eq i32 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}
