; RUN: opt -S -passes=tailcallelim -verify-each %s | FileCheck %s

declare void @keeps(ptr)
declare void @borrows(ptr captures(none))

; CHECK-LABEL: @loops(
; CHECK: tailrecurse:
; CHECK-NOT: call i32
; CHECK-LABEL: @slot_has_escaped(
; CHECK: %r = call i32 @slot_has_escaped(
define i32 @loops(i32 %n) {
  %slot = alloca i32
  call void @borrows(ptr %slot)
  %end = icmp eq i32 %n, 0
  br i1 %end, label %done, label %more
more:
  %less = sub i32 %n, 1
  %r = call i32 @loops(i32 %less)
  ret i32 %r
done:
  ret i32 0
}
define i32 @slot_has_escaped(i32 %n) {
  %slot = alloca i32
  call void @keeps(ptr %slot)
  %end = icmp eq i32 %n, 0
  br i1 %end, label %done, label %more
more:
  %less = sub i32 %n, 1
  %r = call i32 @slot_has_escaped(i32 %less)
  ret i32 %r
done:
  ret i32 0
}
