; The load belongs to the scope that the last test declares, and the store to that of the iteration before, so %p may
; be %q. After rotation no back edge lies between the two, only the declaration.
; RUN: opt -S -passes=loop-rotate,simplifycfg,gvn %s | FileCheck %s

; CHECK: exit:
; CHECK-NOT: ret i32 1
; CHECK: ret i32 %

define i32 @f(ptr %p, ptr %q) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%n, %body]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %c = icmp eq i32 %i, 1
  br i1 %c, label %exit, label %body
body:
  store i32 1, ptr %q
  store i32 2, ptr %p, !alias.scope !0
  %n = add i32 %i, 1
  br label %head
exit:
  %v = load i32, ptr %q, !noalias !0
  ret i32 %v
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
