; RUN: opt -S -passes='simplifycfg<hoist-common-insts>' %s | FileCheck %s

declare void @unknown()
declare void @use(i32) memory(none) nounwind willreturn

; A load that stands for two keeps what both say, and drops what one says.
; CHECK-LABEL: @keeps_what_both_say(
; CHECK: load i32, ptr %p, align 4, !nontemporal !{{[0-9]+}}{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @keeps_what_both_say(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p, !nontemporal !{i32 1}, !noundef !{}
  call void @use(i32 %a)
  ret i32 %a
right:
  %b = load i32, ptr %p, !nontemporal !{i32 1}
  call void @unknown()
  ret i32 %b
}

; Two types give the nearest type above both.
; CHECK-LABEL: @takes_common_type(
; CHECK: load i32, ptr %p, align 4, !tbaa [[TAG:![0-9]+]]{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @takes_common_type(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p, !tbaa !4
  call void @use(i32 %a)
  ret i32 %a
right:
  %b = load i32, ptr %p, !tbaa !5
  call void @unknown()
  ret i32 %b
}

; It is `!noalias` only with the scopes that both are.
; CHECK-LABEL: @intersects_noalias(
; CHECK: load i32, ptr %p, align 4, !noalias [[BOTH:![0-9]+]]{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @intersects_noalias(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p, !noalias !{!8, !9}
  call void @use(i32 %a)
  ret i32 %a
right:
  %b = load i32, ptr %p, !noalias !{!9, !10}
  call void @unknown()
  ret i32 %b
}

; It is in every scope of either, but only in the domains where both have one.
; CHECK-LABEL: @unites_scopes(
; CHECK: load i32, ptr %p, align 4, !alias.scope [[EITHER:![0-9]+]]{{$}}
; CHECK-NOT: load
; CHECK: ret
define i32 @unites_scopes(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %p, !alias.scope !{!8, !9, !11}
  call void @use(i32 %a)
  ret i32 %a
right:
  %b = load i32, ptr %p, !alias.scope !{!9, !10, !13}
  call void @unknown()
  ret i32 %b
}

; CHECK-DAG: [[CHAR:![0-9]+]] = !{!"char",
; CHECK-DAG: [[TAG]] = !{[[CHAR]], [[CHAR]], i64 0}
; CHECK-DAG: [[A:![0-9]+]] = !{!"a",
; CHECK-DAG: [[B:![0-9]+]] = !{!"b",
; CHECK-DAG: [[C:![0-9]+]] = !{!"c",
; CHECK-DAG: [[BOTH]] = !{[[B]]}
; CHECK-DAG: [[EITHER]] = !{[[A]], [[B]], [[C]]}
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!"shared domain"}
!7 = !{!"left domain"}
!8 = !{!"a", !6}
!9 = !{!"b", !6}
!10 = !{!"c", !6}
!11 = !{!"d", !7}
!12 = !{!"right domain"}
!13 = !{!"e", !12}
