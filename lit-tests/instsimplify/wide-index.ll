; Constant offsets are summed in 64 bits, so those of a wider index are left alone.
; RUN: opt -S -passes=instsimplify %s | FileCheck %s

target datalayout = "p1:256:256"

@narrow = external global [8 x i8]
@wide = external addrspace(1) global [8 x i8]

; CHECK-LABEL: @folds(
; CHECK-NEXT: ret ptr getelementptr (i8, ptr @narrow, i64 4)
define ptr @folds() {
  %p = getelementptr i32, ptr @narrow, i64 1
  ret ptr %p
}

; CHECK-LABEL: @steps(
; CHECK-NEXT: %p = getelementptr
define ptr addrspace(1) @steps() {
  %p = getelementptr i32, ptr addrspace(1) @wide, i64 1
  ret ptr addrspace(1) %p
}

; The offset is 2^64, which is not 0 here.
; CHECK-LABEL: @compares(
; CHECK: ret i1 %same
define i1 @compares(ptr addrspace(1) %p) {
  %q = getelementptr i32, ptr addrspace(1) %p, i64 4611686018427387904
  %same = icmp eq ptr addrspace(1) %p, %q
  ret i1 %same
}
