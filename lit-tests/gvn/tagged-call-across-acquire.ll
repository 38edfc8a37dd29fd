; RUN: opt -S -passes=gvn %s | FileCheck %s
; RUN: opt -S -passes='early-cse<memssa>' %s | FileCheck %s

declare i32 @count() memory(read) nounwind willreturn

; CHECK-LABEL: @merges_calls_across_monotonic_load(
; CHECK: ret i32 0
define i32 @merges_calls_across_monotonic_load(ptr %flag) {
  %before = call i32 @count(), !tbaa !3
  %seen = load atomic i64, ptr %flag monotonic, align 8, !tbaa !5
  %after = call i32 @count(), !tbaa !3
  %gained = sub i32 %after, %before
  ret i32 %gained
}

; CHECK-LABEL: @keeps_call_after_acquire_load(
; CHECK: ret i32 %gained
define i32 @keeps_call_after_acquire_load(ptr %flag) {
  %before = call i32 @count(), !tbaa !3
  %seen = load atomic i64, ptr %flag acquire, align 8, !tbaa !5
  %after = call i32 @count(), !tbaa !3
  %gained = sub i32 %after, %before
  ret i32 %gained
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"long", !1, i64 0}
!5 = !{!4, !4, i64 0}
