; Above the branch the call would no longer be the last thing that the function does, and would need a frame.
; RUN: opt -S -passes='simplifycfg<hoist-common-insts>' %s | FileCheck %s

; CHECK: tail call tailcc void @next(
; CHECK-NEXT: ret void

declare tailcc void @next(i32)
define tailcc void @f(i1 %c, i32 %n) {
  br i1 %c, label %a, label %b
a:
  tail call tailcc void @next(i32 %n)
  ret void
b:
  tail call tailcc void @next(i32 %n)
  ret void
}
