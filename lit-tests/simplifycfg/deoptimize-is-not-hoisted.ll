; A return has to follow llvm.experimental.deoptimize at once.
; RUN: opt -S -passes='simplifycfg<hoist-common-insts>' %s | FileCheck %s

; CHECK: call void (...) @llvm.experimental.deoptimize
; CHECK-NEXT: ret void

declare void @llvm.experimental.deoptimize.isVoid(...)
define void @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void (...) @llvm.experimental.deoptimize.isVoid() [ "deopt"() ]
  ret void
b:
  call void (...) @llvm.experimental.deoptimize.isVoid() [ "deopt"() ]
  ret void
}
