; RUN: opt -S -passes=dse %s | FileCheck %s
; RUN: sed 's/^declare .*@calloc.*/declare ptr @calloc(i64)/' %s | opt -S -passes=dse \
; RUN:   | FileCheck %s --check-prefix=OTHER
; RUN: sed 's/^declare .*@calloc.*/declare fastcc ptr @calloc(i64, i64)/' %s | opt -S -passes=dse \
; RUN:   | FileCheck %s --check-prefix=OTHER

declare noalias ptr @malloc(i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare noalias ptr @calloc(i64, i64)

; A cleared block comes from `calloc` only if the module declares that with the library's type and convention.
; CHECK-LABEL: @clears_new_block(
; CHECK-NEXT: call {{.*}}@calloc(i64 1, i64 256)
; CHECK-NEXT: ret ptr
; OTHER: call ptr @malloc(i64 256)
; OTHER-NEXT: call void @llvm.memset
define ptr @clears_new_block() {
  %p = call ptr @malloc(i64 256)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 256, i1 false)
  ret ptr %p
}
