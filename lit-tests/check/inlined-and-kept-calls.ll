; The inliner takes one call of @leaf away and brings in another, and -validate still runs the same code on both sides.
; RUN: opt -passes='cgscc(inline)' -validate %s | FileCheck %s

declare void @effect(i32)

define void @leaf(i32 %x) {
  call void @effect(i32 %x)
  ret void
}

define void @middle(i32 %x) {
  call void @leaf(i32 %x) noinline
  ret void
}

; CHECK-LABEL: @top(
; CHECK: call void @effect(i32 1)
; CHECK: call void @leaf(i32 2)
define void @top() {
  call void @leaf(i32 1)
  call void @middle(i32 2)
  ret void
}

; Nor does it matter whether a recursive call has become a loop.
; RUN: opt -passes=tailcallelim -validate %s | FileCheck %s --check-prefix=LOOP
; LOOP-LABEL: @count_down(
; LOOP: phi i2
define void @count_down(i2 %n) {
  call void @leaf(i32 3)
  %done = icmp eq i2 %n, 0
  br i1 %done, label %out, label %again
again:
  %less = sub i2 %n, 1
  call void @count_down(i2 %less)
  ret void
out:
  ret void
}
