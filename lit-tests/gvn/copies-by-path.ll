; A value is followed through a different copy on each path.
; RUN: opt -passes='gvn<no-load-pre>' -validate %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare void @use(ptr)

; CHECK-LABEL: define {{.*}}@either_source(
; CHECK: join:
; CHECK-NEXT: phi i64
; CHECK-NOT: load
; CHECK: {{^}}}
define i64 @either_source(ptr noalias %a, ptr noalias %b, ptr noalias %to, i1 %c) {
entry:
  store i64 1, ptr %a
  store i64 2, ptr %b
  br i1 %c, label %left, label %right
left:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %a, i64 32, i1 false)
  store i64 7, ptr %a
  br label %join
right:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %b, i64 32, i1 false)
  br label %join
join:
  %v = load i64, ptr %to
  ret i64 %v
}

; CHECK-LABEL: define {{.*}}@one_source_has_changed(
; CHECK: join:
; CHECK: load
; CHECK: {{^}}}
define i64 @one_source_has_changed(ptr noalias %a, ptr noalias %b, ptr noalias %to, i1 %c) {
entry:
  store i64 1, ptr %a
  store i64 2, ptr %b
  br i1 %c, label %left, label %right
left:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %a, i64 32, i1 false)
  store i64 7, ptr %a
  br label %join
right:
  call void @use(ptr %b)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %b, i64 32, i1 false)
  br label %join
join:
  %v = load i64, ptr %to
  ret i64 %v
}
