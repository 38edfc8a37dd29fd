; A scope that nothing declares holds for one call. In the caller's loop it must not come to span the iterations.
; RUN: opt -S -passes=inline %s | FileCheck %s

; CHECK-LABEL: define i32 @f(
; CHECK: loop:
; CHECK: {{noalias.scope.decl|call i32 @step|load i32, ptr %q, align 4$}}

define internal i32 @step(ptr %p, ptr %q) {
  %v = load i32, ptr %q, !noalias !0
  %w = add i32 %v, 1
  store i32 %w, ptr %p, !alias.scope !0
  ret i32 %v
}
define i32 @f(ptr %a, ptr %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%n, %loop]
  %p = phi ptr [%a, %entry], [%q, %loop]
  %q = phi ptr [%b, %entry], [%p, %loop]
  %r = call i32 @step(ptr %p, ptr %q)
  %n = add i32 %i, 1
  %c = icmp ult i32 %n, 3
  br i1 %c, label %loop, label %out
out:
  ret i32 %r
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
