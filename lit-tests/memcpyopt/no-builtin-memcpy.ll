; RUN: opt -S -passes=memcpyopt %s | FileCheck %s

; A freestanding `memcpy` that is written as a memmove must not come to call itself.

; CHECK-LABEL: @keeps_memmove(
; CHECK-NEXT: call void @llvm.memmove
define void @keeps_memmove(ptr noalias %to, ptr noalias %from, i64 %n) "no-builtins" {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @forms_memcpy(
; CHECK-NEXT: call void @llvm.memcpy
define void @forms_memcpy(ptr noalias %to, ptr noalias %from, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @forwards_as_memmove(
; CHECK: call void @llvm.memmove{{.*}} %to, {{.*}} %from,
define void @forwards_as_memmove(ptr noalias %to, ptr noalias %between, ptr noalias %from) "no-builtin-memcpy" {
  call void @llvm.memmove.p0.p0.i64(ptr %between, ptr %from, i64 64, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %between, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @forwards_as_memcpy(
; CHECK: call void @llvm.memcpy{{.*}} %to, {{.*}} %from,
define void @forwards_as_memcpy(ptr noalias %to, ptr noalias %between, ptr noalias %from) {
  call void @llvm.memmove.p0.p0.i64(ptr %between, ptr %from, i64 64, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %between, i64 64, i1 false)
  ret void
}
