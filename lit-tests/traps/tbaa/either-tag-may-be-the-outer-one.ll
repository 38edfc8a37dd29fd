; A member of a struct may be accessed by its own type, whichever of the two accesses comes first.
; RUN: opt -S -passes=gvn %s | FileCheck %s

; CHECK-LABEL: @other_type(
; CHECK: ret i32 1
define i32 @other_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store float 2.0, ptr %q, !tbaa !{!2, !2, i64 0}
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}

; CHECK-LABEL: @scalar_overwrites_member(
; CHECK: ret i32 %v
define i32 @scalar_overwrites_member(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !5
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}

; CHECK-LABEL: @member_overwrites_inner_member(
; CHECK: ret i32 %v
define i32 @member_overwrites_inner_member(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !7
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}

; CHECK-LABEL: @inner_member_overwrites_member(
; CHECK: ret i32 %v
define i32 @inner_member_overwrites_member(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !7
  store i32 2, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !7
  ret i32 %v
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!"Inner", !2, i64 0, !1, i64 4}
!4 = !{!3, !1, i64 4}
!5 = !{!1, !1, i64 0}
!6 = !{!"Outer", !2, i64 0, !3, i64 4}
!7 = !{!6, !1, i64 8}
