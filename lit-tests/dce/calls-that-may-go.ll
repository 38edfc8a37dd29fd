; RUN: opt -S -passes=dce %s | FileCheck %s

declare void @use(i32) memory(none) nounwind willreturn
declare noalias ptr @malloc(i64)
declare void @llvm.lifetime.start.p0(ptr)
declare ptr @llvm.stacksave.p0()
declare void @llvm.assume(i1)
declare void @llvm.experimental.noalias.scope.decl(metadata)

; An assumption of `true` says nothing.
; CHECK-LABEL: @removes_empty_assumption(
; CHECK-NEXT: ret void
define void @removes_empty_assumption() {
  call void @llvm.assume(i1 true)
  ret void
}

; One of a condition does.
; CHECK-LABEL: @keeps_assumed_condition(
; CHECK-NEXT: call
define void @keeps_assumed_condition(i1 %c) {
  call void @llvm.assume(i1 %c)
  ret void
}

; So does one with a bundle.
; CHECK-LABEL: @keeps_assumed_bundle(
; CHECK-NEXT: call
define void @keeps_assumed_bundle(ptr %p) {
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  ret void
}

; The declaration of a scope marks a place.
; CHECK-LABEL: @keeps_scope_declaration(
; CHECK-NEXT: call
define void @keeps_scope_declaration() {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  ret void
}

; A save of the stack that nothing restores does nothing.
; CHECK-LABEL: @removes_unused_stack_save(
; CHECK-NEXT: ret void
define void @removes_unused_stack_save() {
  %mark = call ptr @llvm.stacksave.p0()
  ret void
}

; Nor does a lifetime marker of poison.
; CHECK-LABEL: @removes_marker_of_poison(
; CHECK-NEXT: ret void
define void @removes_marker_of_poison() {
  call void @llvm.lifetime.start.p0(ptr poison)
  ret void
}

; A call with no effect and no user goes.
; CHECK-LABEL: @removes_idle_call(
; CHECK-NEXT: ret void
define void @removes_idle_call(i32 %x) {
  tail call void @use(i32 %x)
  ret void
}

; A `musttail` call stays with its `ret`.
; CHECK-LABEL: @keeps_musttail_call(
; CHECK-NEXT: call
define void @keeps_musttail_call(i32 %x) {
  musttail call void @use(i32 %x)
  ret void
}

; An unused allocation goes.
; CHECK-LABEL: @removes_allocation(
; CHECK-NEXT: ret void
define void @removes_allocation() {
  %p = call ptr @malloc(i64 8)
  ret void
}

; A sanitizer is to see the leak.
; CHECK-LABEL: @keeps_sanitized_allocation(
; CHECK-NEXT: call
define void @keeps_sanitized_allocation() sanitize_address {
  %p = call ptr @malloc(i64 8)
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
