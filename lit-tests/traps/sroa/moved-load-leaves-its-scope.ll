; RUN: opt -S -passes=sroa,gvn -verify-each %s | FileCheck %s

; The load that moves into the latch belongs to the next instance of the scope, so it may read what went through %q.

declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK-LABEL: @reads_the_last_iterations_store(
; CHECK-NOT: alloca
; CHECK: store i32 2, ptr %q
; CHECK-NEXT: load i32, ptr %p, align 4, !noundef !{{[0-9]+$}}
define i32 @reads_the_last_iterations_store(ptr %p, ptr %q) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  %from = phi ptr [ %slot, %entry ], [ %p, %latch ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %v = load i32, ptr %from, !alias.scope !0, !noundef !{}
  %done = icmp ne i32 %v, 0
  br i1 %done, label %exit, label %latch
latch:
  store i32 1, ptr %p
  store i32 2, ptr %q, !noalias !0
  br label %loop
exit:
  ret i32 %v
}

; CHECK-LABEL: @keeps_its_type(
; CHECK: phi i32 [ 0, %entry ], [ 1, %latch ]
define i32 @keeps_its_type(ptr %p, ptr %q) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  %from = phi ptr [ %slot, %entry ], [ %p, %latch ]
  %v = load i32, ptr %from, !tbaa !6
  %done = icmp ne i32 %v, 0
  br i1 %done, label %exit, label %latch
latch:
  store i32 1, ptr %p, !tbaa !6
  store float 2.0, ptr %q, !tbaa !7
  br label %loop
exit:
  ret i32 %v
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{!"root"}
!4 = !{!"int", !3, i64 0}
!5 = !{!"float", !3, i64 0}
!6 = !{!4, !4, i64 0}
!7 = !{!5, !5, i64 0}
