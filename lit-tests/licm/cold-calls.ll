; RUN: opt -S -passes='licm' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='licm<no-cold-calls>' %s | FileCheck %s --check-prefix=OFF

declare void @flush(ptr captures(none))

; CHECK-LABEL: @spills_around_cold_call(
; CHECK: loop:
; CHECK-NOT: ptr %count
; CHECK: rare:
; CHECK-NEXT: store i32 %next
; CHECK-NEXT: call void @flush
; CHECK-NEXT: load i32
; OFF-LABEL: @spills_around_cold_call(
; OFF: loop:
; OFF: load i32
; OFF: store i32
; OFF: rare:
define i32 @spills_around_cold_call(i32 %n) {
entry:
  %count = alloca i32
  store i32 0, ptr %count
  br label %loop
loop:
  %v = load i32, ptr %count
  %next = add i32 %v, 1
  store i32 %next, ptr %count
  %is_full = icmp eq i32 %next, 1000
  br i1 %is_full, label %rare, label %latch, !prof !0
rare:
  call void @flush(ptr %count)
  br label %latch
latch:
  %is_last = icmp eq i32 %v, %n
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %v
}

; CHECK-LABEL: @keeps_store_before_hot_call(
; CHECK: loop:
; CHECK: store i32
; CHECK: rare:
; OFF-LABEL: @keeps_store_before_hot_call(
define i32 @keeps_store_before_hot_call(i32 %n) {
entry:
  %count = alloca i32
  store i32 0, ptr %count
  br label %loop
loop:
  %v = load i32, ptr %count
  %next = add i32 %v, 1
  store i32 %next, ptr %count
  %is_full = icmp eq i32 %next, 1000
  br i1 %is_full, label %rare, label %latch
rare:
  call void @flush(ptr %count)
  br label %latch
latch:
  %is_last = icmp eq i32 %v, %n
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %v
}

; CHECK-LABEL: @stores_nothing_after_lifetime_ends(
; CHECK: done:
; CHECK-NOT: store
; CHECK: ret i32
define i32 @stores_nothing_after_lifetime_ends(i32 %n) {
entry:
  %count = alloca i32
  call void @llvm.lifetime.start.p0(ptr %count)
  store i32 0, ptr %count
  br label %loop
loop:
  %v = load i32, ptr %count
  %next = add i32 %v, 1
  store i32 %next, ptr %count
  %is_full = icmp eq i32 %next, 1000
  br i1 %is_full, label %rare, label %latch, !prof !0
rare:
  call void @llvm.lifetime.end.p0(ptr %count)
  %gives_up = icmp eq i32 %n, 0
  br i1 %gives_up, label %done, label %restart
restart:
  call void @llvm.lifetime.start.p0(ptr %count)
  store i32 0, ptr %count
  br label %latch
latch:
  %is_last = icmp eq i32 %v, %n
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %v
}

!0 = !{!"branch_weights", i32 1, i32 1000}
