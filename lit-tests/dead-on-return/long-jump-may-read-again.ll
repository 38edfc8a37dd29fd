; A slot that its function never reads again is dead, unless the module can jump back to an earlier place.
; RUN: opt -S -passes=dead-on-return %s | FileCheck %s
; RUN: sed s/longjmp/abandon/ %s | opt -S -passes=dead-on-return | FileCheck %s --check-prefix=PLAIN

declare void @longjmp(ptr, i32) noreturn

; PLAIN: define internal void @set(ptr dead_on_return %p)
; CHECK: define internal void @set(ptr %p)
define internal void @set(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define void @lends_slot() {
  %slot = alloca i32
  call void @set(ptr %slot)
  ret void
}
