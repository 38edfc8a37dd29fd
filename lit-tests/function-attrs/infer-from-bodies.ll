; RUN: opt -S -passes='cgscc(function-attrs)' %s | FileCheck %s

@kept = global ptr null
declare noalias ptr @malloc(i64)
declare void @free(ptr)

; CHECK: Function Attrs: nofree norecurse nosync nounwind willreturn memory(argmem: read){{$}}
; CHECK-NEXT: @reads(ptr readonly captures(none) %p)
define i32 @reads(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: Function Attrs: nofree norecurse nounwind willreturn{{$}}
; CHECK-NEXT: @acquires(ptr captures(none) %p)
define i32 @acquires(ptr %p) {
  %v = load atomic i32, ptr %p acquire, align 4
  ret i32 %v
}

; CHECK-NOT: Function Attrs
; CHECK: define linkonce_odr i32 @may_be_replaced(ptr %p) {
define linkonce_odr i32 @may_be_replaced(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: Function Attrs: nofree nosync nounwind memory(argmem: read){{$}}
; CHECK-NEXT: @recurses(ptr readonly captures(none) %p)
define i32 @recurses(ptr %p) {
  %v = load i32, ptr %p
  %w = call i32 @recurses(ptr %p)
  ret i32 %w
}

; CHECK: Function Attrs: norecurse nounwind willreturn memory(
; CHECK-NEXT: @frees(
define void @frees(ptr %p) {
  call void @free(ptr %p)
  ret void
}

; CHECK: define noalias ptr @returns_fresh()
define ptr @returns_fresh() {
  %p = call ptr @malloc(i64 8)
  ret ptr %p
}

; CHECK: define ptr @keeps_what_it_returns()
define ptr @keeps_what_it_returns() {
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr @kept
  ret ptr %p
}

; CHECK: @writes_through_kept_copy(ptr %p)
define void @writes_through_kept_copy(ptr %p) {
  store ptr %p, ptr @kept
  %q = load ptr, ptr @kept
  store i32 1, ptr %q
  ret void
}
