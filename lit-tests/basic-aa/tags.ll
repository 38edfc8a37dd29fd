; RUN: opt -S -passes=gvn %s | FileCheck %s
; RUN: opt -S -passes=gvn -aa-pipeline=basic-aa %s | FileCheck --check-prefix=BASIC %s
; BASIC-NOT: ret i32 1

; CHECK-LABEL: @two_fields_of_one_struct(
; CHECK: ret i32 1
define i32 @two_fields_of_one_struct(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !{!3, !2, i64 0}
  store i32 2, ptr %q, !tbaa !{!3, !2, i64 4}
  %v = load i32, ptr %p, !tbaa !{!3, !2, i64 0}
  ret i32 %v
}

; CHECK-LABEL: @char_aliases_anything(
; CHECK: ret i32 %v
define i32 @char_aliases_anything(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !{!3, !2, i64 0}
  store i8 2, ptr %q, !tbaa !{!1, !1, i64 0}
  %v = load i32, ptr %p, !tbaa !{!3, !2, i64 0}
  ret i32 %v
}

; CHECK-LABEL: @excluded_scope(
; CHECK: ret i32 1
define i32 @excluded_scope(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q, !noalias !{!5}
  %v = load i32, ptr %p, !alias.scope !{!5}
  ret i32 %v
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"pair", !2, i64 0, !2, i64 4}
!4 = distinct !{!4, !"domain"}
!5 = distinct !{!5, !4, !"scope"}
