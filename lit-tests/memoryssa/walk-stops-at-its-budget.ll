; RUN: opt -disable-output -passes='print<memoryssa>' -memssa-check-limit=2 %s 2>&1 | FileCheck %s

; A store that only its type tells apart costs one unit, so two can be passed.
; CHECK-LABEL: for function: within_budget
; CHECK: MemoryUse(1)
define i32 @within_budget(ptr %p, ptr %q, ptr %r) {
  store i32 1, ptr %p, !tbaa !4
  store float 0.0, ptr %q, !tbaa !5
  store float 0.0, ptr %r, !tbaa !5
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}

; The walk stops at a third.
; CHECK-LABEL: for function: beyond_budget
; CHECK: MemoryUse(2)
define i32 @beyond_budget(ptr %p, ptr %q, ptr %r) {
  store i32 1, ptr %p, !tbaa !4
  store float 0.0, ptr %q, !tbaa !5
  store float 0.0, ptr %r, !tbaa !5
  store float 0.0, ptr %q, !tbaa !5
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
