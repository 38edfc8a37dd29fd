; Calls that differ in the operand of a bundle are not merged: some bundles take only constants.
; RUN: opt -S -passes='simplifycfg<sink-common-insts>' %s | FileCheck %s

; CHECK: "kcfi"(i32 1)
; CHECK: "kcfi"(i32 2)

define void @f(i1 %c, ptr %p) {
  br i1 %c, label %a, label %b
a:
  call void %p() [ "kcfi"(i32 1) ]
  br label %j
b:
  call void %p() [ "kcfi"(i32 2) ]
  br label %j
j:
  ret void
}
