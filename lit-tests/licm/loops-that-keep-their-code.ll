; RUN: opt -S -passes=licm %s | FileCheck %s

; CHECK-LABEL: @plain(
; CHECK: load i32
; CHECK: loop:
define void @plain(ptr noalias %p, ptr noalias %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load i32, ptr %p
  store i32 %v, ptr %q
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @disabled(
; CHECK: loop:
; CHECK: load i32
; CHECK-NEXT: store i32
define void @disabled(ptr noalias %p, ptr noalias %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load i32, ptr %p
  store i32 %v, ptr %q
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; CHECK-LABEL: @small(
; CHECK: loop:
; CHECK: load i32
; CHECK-NEXT: store i32
define void @small(ptr noalias %p, ptr noalias %q) minsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load i32, ptr %p
  store i32 %v, ptr %q
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @slot_of_the_frame(
; CHECK: load i32
; CHECK: loop:
define void @slot_of_the_frame(i1 %c, ptr %q) {
entry:
  %slot = alloca i32
  %sp = call ptr @llvm.stacksave()
  call void @llvm.stackrestore(ptr %sp)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %join
then:
  %v = load i32, ptr %slot
  store volatile i32 %v, ptr %q
  br label %join
join:
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The restore frees this slot, so a load that the program never runs would be undefined.
; CHECK-LABEL: @slot_after_a_save(
; CHECK: then:
; CHECK-NEXT: load i32
define void @slot_after_a_save(i1 %c, ptr %q) {
entry:
  %sp = call ptr @llvm.stacksave()
  %slot = alloca i32
  call void @llvm.stackrestore(ptr %sp)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %join
then:
  %v = load i32, ptr %slot
  store volatile i32 %v, ptr %q
  br label %join
join:
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare void @finish(ptr) cold nounwind
; The cold call may free the argument, after which the loop no longer touches it.
; CHECK-LABEL: @freed_by_a_cold_call(
; CHECK: call void @finish
; CHECK-NOT: load
; CHECK: ret void
define void @freed_by_a_cold_call(ptr noalias dereferenceable(4) %p, ptr %flag) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  %last = icmp eq i32 %w, 100
  br i1 %last, label %cold, label %latch
cold:
  call void @finish(ptr %p)
  br label %latch
latch:
  br i1 %last, label %done, label %loop
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.licm.disable"}
