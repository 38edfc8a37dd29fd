; RUN: opt -S -passes=correlated-propagation -verify-each %s | FileCheck %s

; CHECK-LABEL: @unsigned_guard(
; CHECK: zext nneg i32 %x
; CHECK: ret i1 true
; CHECK-LABEL: @signed_guard_allows_negatives(
; CHECK: sext i32 %x
; CHECK: ret i1 %fits
define i1 @unsigned_guard(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %then, label %else
then:
  %wide = sext i32 %x to i64
  %fits = icmp ult i64 %wide, 100
  ret i1 %fits
else:
  ret i1 false
}
define i1 @signed_guard_allows_negatives(i32 %x) {
  %small = icmp slt i32 %x, 10
  br i1 %small, label %then, label %else
then:
  %wide = sext i32 %x to i64
  %fits = icmp ult i64 %wide, 100
  ret i1 %fits
else:
  ret i1 false
}
