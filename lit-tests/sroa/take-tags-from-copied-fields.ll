; RUN: opt -S -passes=sroa -verify-each %s | FileCheck %s

; CHECK-LABEL: @takes_a_tag(
; CHECK: load i32, ptr %from, align 1, !tbaa
define i32 @takes_a_tag(ptr %from) {
  %a = alloca [8 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %from, i64 8, i1 false), !tbaa.struct !{i64 0, i64 4, !0}
  %v = load i32, ptr %a
  ret i32 %v
}

; The verifier does not look inside `!tbaa.struct`, but would refuse this node on the load.
; CHECK-LABEL: @leaves_a_malformed_tag(
; CHECK: load i32, ptr %from, align 1{{$}}
define i32 @leaves_a_malformed_tag(ptr %from) {
  %a = alloca [8 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %from, i64 8, i1 false), !tbaa.struct !{i64 0, i64 4, !2}
  %v = load i32, ptr %a
  ret i32 %v
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !{!"root"}, i64 0}
!2 = !{!1, !2, i64 0}
