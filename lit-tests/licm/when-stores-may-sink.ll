; RUN: opt -S -passes=licm -verify-memoryssa %s | FileCheck %s

@g = global i32 0
@h = global i32 0
@shared = global ptr null
declare void @keep(ptr)
declare void @may_stop() memory(none) nounwind
declare void @may_throw() memory(none) willreturn
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @__CxxFrameHandler3(...)
declare i1 @report(i32, ptr captures(none), ptr captures(none)) cold nounwind nosync
declare i1 @complain() cold nounwind

; A store that every iteration makes moves to the exit.
; CHECK-LABEL: @certain_store(
; CHECK-NOT: store i32 %w
; CHECK: exit:
; CHECK: store i32
define void @certain_store() {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A coroutine may leave its loop with its frame already gone.
; CHECK-LABEL: @store_in_coroutine(
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NOT: store
; CHECK: ret void
define void @store_in_coroutine() presplitcoroutine {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A location that is only stored to needs no load before the loop.
; CHECK-LABEL: @only_stored(
; CHECK-NOT: load
; CHECK-NOT: store
; CHECK: exit:
; CHECK: store i32
define void @only_stored(ptr %p) {
entry:
  br label %loop
loop:
  %first = call i1 @again()
  %w = zext i1 %first to i32
  store i32 %w, ptr %p
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A store that may not be reached can still sink, if no exit is taken without it.
; CHECK-LABEL: @store_before_every_exit(
; CHECK-NOT: load
; CHECK-NOT: store
; CHECK: exit:
; CHECK: store i32
define void @store_before_every_exit(ptr %p) {
entry:
  br label %loop
loop:
  call void @may_stop()
  %first = call i1 @again()
  %w = zext i1 %first to i32
  store i32 %w, ptr %p
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The caller would miss the store if the loop unwinds.
; CHECK-LABEL: @store_before_unwinding(
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NOT: store
; CHECK: ret void
define void @store_before_unwinding(ptr noalias %p) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  call void @may_throw()
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A conditional store to a slot that no other thread has may become a certain one.
; CHECK-LABEL: @private_slot(
; CHECK: then:
; CHECK-NOT: store
; CHECK: exit:
; CHECK: store i32
define void @private_slot() {
entry:
  %slot = alloca i32
  call void @fill(ptr %slot)
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %slot
  %w = add i32 %v, 1
  store i32 %w, ptr %slot
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  call void @keep(ptr %slot)
  ret void
}

; Once the slot has escaped, that could race.
; CHECK-LABEL: @escaped_slot(
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NOT: store
; CHECK: ret void
define void @escaped_slot() {
entry:
  %slot = alloca i32
  call void @keep(ptr %slot)
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %slot
  %w = add i32 %v, 1
  store i32 %w, ptr %slot
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A `byval` argument is the function's own, like a slot.
; CHECK-LABEL: @byval_argument(
; CHECK: then:
; CHECK-NOT: store
; CHECK: exit:
; CHECK: store i32
define void @byval_argument(ptr byval(i32) align 4 %p) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; If it is `readonly`, the store that never runs must not become one that does.
; CHECK-LABEL: @readonly_byval_argument(
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NOT: store
; CHECK: ret void
define void @readonly_byval_argument(ptr readonly byval(i32) align 4 %p) {
entry:
  br label %loop
loop:
  %b = call i1 @again()
  %n = zext i1 %b to i32
  %c = icmp eq i32 %n, 2
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A global is seen after unwinding too.
; CHECK-LABEL: @global_before_unwinding(
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NOT: store
; CHECK: ret void
define void @global_before_unwinding() {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  call void @may_throw()
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A slot that is published later must be written before a release.
; CHECK-LABEL: @slot_before_release(
; CHECK: store i32 %w
; CHECK: fence release
define void @slot_before_release() {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  %v = load i32, ptr %slot
  %w = add i32 %v, 1
  store i32 %w, ptr %slot
  fence release
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  store atomic ptr %slot, ptr @shared monotonic, align 8
  ret void
}

; No store can stand before a `catchswitch`, so a loop that exits to one keeps its stores.
; CHECK-LABEL: @exit_to_catchswitch(
; CHECK: loop:
; CHECK: store i32 %w
; CHECK-NEXT: invoke
define void @exit_to_catchswitch() personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  invoke void @may_throw() to label %latch unwind label %pad
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
pad:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %c = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %c to label %exit
exit:
  ret void
}

; Nor can one stand in an exit that is also reached from outside the loop, by an edge that cannot be split.
; CHECK-LABEL: @shared_exit(
; CHECK: loop:
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NEXT: ret void
define void @shared_exit(i1 %c) {
entry:
  br i1 %c, label %before, label %exit
before:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  %more = call i1 @again()
  %to = select i1 %more, ptr blockaddress(@shared_exit, %latch), ptr blockaddress(@shared_exit, %exit)
  indirectbr ptr %to, [label %latch, label %exit]
latch:
  br label %loop
exit:
  ret void
}

; A store just before the loop shows that one more is harmless, even with a store to something else after it.
; CHECK-LABEL: @stored_before(
; CHECK: then:
; CHECK-NOT: store
; CHECK: exit:
; CHECK: store i32
define void @stored_before() {
entry:
  store i32 0, ptr @g
  store i32 0, ptr @h
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A store of another type is no obstacle.
; CHECK-LABEL: @other_type_between(
; CHECK-NOT: store i32
; CHECK: exit:
; CHECK: store i32
define void @other_type_between(ptr %p) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p, !tbaa !4
  %w = add i32 %v, 1
  store i32 %w, ptr %p, !tbaa !4
  %q = call ptr @next_place()
  store float 0.0, ptr %q, !tbaa !5
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; It is one if any access of the location has no type.
; CHECK-LABEL: @untyped_member(
; CHECK: loop:
; CHECK: load i32
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NOT: store
; CHECK: ret void
define void @untyped_member(ptr %p) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p, !tbaa !4
  %q = call ptr @next_place()
  store float 0.0, ptr %q, !tbaa !5
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare ptr @next_place() memory(inaccessiblemem: readwrite) nounwind willreturn

; An address that a certain access uses is good as it stands.
; CHECK-LABEL: @field_keeps_its_pointer(
; CHECK: exit:
; CHECK: store i32 %{{.*}}, ptr %field,
define void @field_keeps_its_pointer(ptr %p) {
entry:
  %field = getelementptr inbounds i8, ptr %p, i64 4
  br label %loop
loop:
  %v = load i32, ptr %field
  %w = add i32 %v, 1
  store i32 %w, ptr %field
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; If the outer loop never ends, the store still leaves the inner one.
; CHECK-LABEL: @outer_loop_without_exit(
; CHECK: loop:
; CHECK-NOT: store
; CHECK: after:
; CHECK: store i32
define void @outer_loop_without_exit() {
entry:
  br label %outer
outer:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  %more = call i1 @again()
  br i1 %more, label %loop, label %after
after:
  br label %outer
}

; A cold call may hand a global to another thread, so no exit after it may store.
; CHECK-LABEL: @cold_call_and_global(
; CHECK: store i32 %w
; CHECK: exit:
; CHECK-NOT: store
; CHECK: ret void
define void @cold_call_and_global() {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  %full = icmp eq i32 %w, 1000
  br i1 %full, label %rare, label %latch
rare:
  %gone = call i1 @complain()
  br i1 %gone, label %exit, label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A `noalias` argument is reloaded after a cold call that cannot free it, whatever else that frees.
; CHECK-LABEL: @cold_call_cannot_free(
; CHECK: rare:
; CHECK: call i1
; CHECK-NEXT: load i32
define void @cold_call_cannot_free(ptr noalias align 4 dereferenceable(4) %p, ptr %other) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  %full = icmp eq i32 %w, 1000
  br i1 %full, label %rare, label %latch
rare:
  %gone = call i1 @report(i32 0, ptr nofree %p, ptr %other)
  br i1 %gone, label %exit, label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; It is not reloaded after one that can.
; CHECK-LABEL: @cold_call_may_free(
; CHECK: rare:
; CHECK: call i1
; CHECK-NEXT: br i1 %gone
define void @cold_call_may_free(ptr noalias align 4 dereferenceable(4) %p, ptr %other) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  store i32 %w, ptr %p
  %full = icmp eq i32 %w, 1000
  br i1 %full, label %rare, label %latch
rare:
  %gone = call i1 @report(i32 0, ptr %p, ptr nofree %other)
  br i1 %gone, label %exit, label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
