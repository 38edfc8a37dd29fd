; A new block is allocated cleared only if a memset of zeros is the first write to it.
; RUN: opt -S -passes=dse %s | FileCheck %s

declare ptr @malloc(i64)
declare void @fill(ptr)

; CHECK-LABEL: define {{.*}}@cleared(
; CHECK-NEXT: @calloc(i64 1, i64 %n)
; CHECK-NEXT: ret ptr
define ptr @cleared(i64 %n, i64 %m) {
  %p = call ptr @malloc(i64 %n)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  ret ptr %p
}

; CHECK-LABEL: define {{.*}}@other_byte(
; CHECK: @malloc(
; CHECK: @llvm.memset
define ptr @other_byte(i64 %n, i64 %m) {
  %p = call ptr @malloc(i64 %n)
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)
  ret ptr %p
}

; CHECK-LABEL: define {{.*}}@written_first(
; CHECK: @malloc(
; CHECK: @llvm.memset
define ptr @written_first(i64 %n, i64 %m) {
  %p = call ptr @malloc(i64 %n)
  call void @fill(ptr %p)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  ret ptr %p
}

; CHECK-LABEL: define {{.*}}@volatile(
; CHECK: @malloc(
; CHECK: @llvm.memset
define ptr @volatile(i64 %n, i64 %m) {
  %p = call ptr @malloc(i64 %n)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 true)
  ret ptr %p
}
