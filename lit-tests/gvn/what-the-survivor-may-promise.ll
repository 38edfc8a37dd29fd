; RUN: opt -S -passes=gvn -verify-memoryssa %s | FileCheck %s

declare void @keep(ptr)
declare ptr @find(ptr) memory(none) nounwind willreturn

; A range that only the first load has would make the second poison.
; CHECK-LABEL: @drops_range_of_one(
; CHECK-NEXT: %a = load i32, ptr %p, align 4{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @drops_range_of_one(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !6
  %b = load i32, ptr %p
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

; So would a narrower one.
; CHECK-LABEL: @drops_narrower_range(
; CHECK-NEXT: %a = load i32, ptr %p, align 4{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @drops_narrower_range(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !6
  %b = load i32, ptr %p, !range !7
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

; A range that both have stays, whatever else differs.
; CHECK-LABEL: @keeps_range_of_both(
; CHECK-NEXT: %a = load i32, ptr %p, align 4, !tbaa !{{[0-9]+}}, !range !{{[0-9]+}}{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @keeps_range_of_both(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !6, !tbaa !4
  %b = load i32, ptr %p, !range !6
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

; With `!noundef`, the range has held if the first load has run.
; CHECK-LABEL: @keeps_range_with_noundef(
; CHECK-NEXT: %a = load i32, ptr %p, align 4, !range !{{[0-9]+}}, !noundef !{{[0-9]+}}{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @keeps_range_with_noundef(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !6, !noundef !{}
  %b = load i32, ptr %p
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

; `!nonnull` gives poison in the same way.
; CHECK-LABEL: @drops_nonnull(
; CHECK-NEXT: %a = load ptr, ptr %p, align 8{{$}}
; CHECK-NOT: load
; CHECK: ret
define ptr @drops_nonnull(ptr %p, i1 %c) {
  %a = load ptr, ptr %p, !nonnull !{}
  %b = load ptr, ptr %p
  %r = select i1 %c, ptr %a, ptr %b
  ret ptr %r
}

; A load that has been replaced does not hand its range on to a third that lacks it.
; CHECK-LABEL: @keeps_third_load_without_range(
; CHECK-NEXT: %a = load i32, ptr %p, align 4, !range
; CHECK-NEXT: %d = load i32, ptr %p, align 4{{$}}
define i32 @keeps_third_load_without_range(ptr %p, i1 %c) {
  %a = load i32, ptr %p, !range !6
  %b = load i32, ptr %p, !range !6
  %d = load i32, ptr %p
  %sum = add i32 %a, %b
  %r = select i1 %c, i32 %sum, i32 %d
  ret i32 %r
}

; It does stand for a third that promises more.
; CHECK-LABEL: @replaces_third_load_with_range(
; CHECK-NEXT: %a = load i32, ptr %p, align 4{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @replaces_third_load_with_range(ptr %p, i1 %c) {
  %a = load i32, ptr %p
  %b = load i32, ptr %p
  %d = load i32, ptr %p, !range !6
  %sum = add i32 %a, %b
  %r = select i1 %c, i32 %sum, i32 %d
  ret i32 %r
}

; A result that may be inexact cannot stand for an exact one.
; CHECK-LABEL: @drops_accuracy(
; CHECK-NEXT: %a = fdiv float %x, %y{{$}}
; CHECK-NOT: fdiv
; CHECK: ret
define float @drops_accuracy(float %x, float %y) {
  %a = fdiv float %x, %y, !fpmath !{float 2.5}
  %b = fdiv float %x, %y
  %sum = fadd float %a, %b
  ret float %sum
}

; `nonnull` on one call would make the other poison.
; CHECK-LABEL: @drops_nonnull_of_one_call(
; CHECK-NEXT: %a = call ptr @find(ptr %p)
; CHECK-NOT: call ptr @find
; CHECK: ret
define void @drops_nonnull_of_one_call(ptr %p) {
  %a = call nonnull ptr @find(ptr %p)
  %b = call ptr @find(ptr %p)
  call void @keep(ptr %a)
  call void @keep(ptr %b)
  ret void
}

; An attribute that both calls have stays.
; CHECK-LABEL: @keeps_nonnull_of_both_calls(
; CHECK-NEXT: %a = call nonnull ptr @find(ptr %p)
; CHECK-NOT: call ptr @find
; CHECK: ret
define void @keeps_nonnull_of_both_calls(ptr %p) {
  %a = call nonnull align 8 ptr @find(ptr %p)
  %b = call nonnull ptr @find(ptr %p)
  call void @keep(ptr %a)
  call void @keep(ptr %b)
  ret void
}

; `noundef` has held if the first call has run.
; CHECK-LABEL: @keeps_noundef_of_first_call(
; CHECK-NEXT: %a = call noundef ptr @find(ptr %p)
; CHECK-NOT: call ptr @find
; CHECK: ret
define void @keeps_noundef_of_first_call(ptr %p) {
  %a = call noundef ptr @find(ptr %p)
  %b = call ptr @find(ptr %p)
  call void @keep(ptr %a)
  call void @keep(ptr %b)
  ret void
}

; Two `noalias` results are two objects.
; CHECK-LABEL: @keeps_two_new_objects(
; CHECK-NEXT: %a = call
; CHECK-NEXT: %b = call
; CHECK: ret
define void @keeps_two_new_objects(ptr %p) {
  %a = call noalias ptr @find(ptr %p)
  %b = call noalias ptr @find(ptr %p)
  call void @keep(ptr %a)
  call void @keep(ptr %b)
  ret void
}

; A bundle may give a call a meaning of its own.
; CHECK-LABEL: @keeps_calls_with_bundles(
; CHECK-NEXT: %a = call
; CHECK-NEXT: %b = call
; CHECK: ret
define void @keeps_calls_with_bundles(ptr %p) {
  %a = call ptr @find(ptr %p) [ "kcfi"(i32 1) ]
  %b = call ptr @find(ptr %p) [ "kcfi"(i32 1) ]
  call void @keep(ptr %a)
  call void @keep(ptr %b)
  ret void
}

; A coroutine may move to another thread, where the result differs.
; CHECK-LABEL: @keeps_calls_in_coroutine(
; CHECK-NEXT: %a = call
; CHECK-NEXT: %b = call
; CHECK: ret
define void @keeps_calls_in_coroutine(ptr %p) presplitcoroutine {
  %a = call ptr @find(ptr %p)
  %b = call ptr @find(ptr %p)
  call void @keep(ptr %a)
  call void @keep(ptr %b)
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{i32 0, i32 10}
!7 = !{i32 0, i32 100}
