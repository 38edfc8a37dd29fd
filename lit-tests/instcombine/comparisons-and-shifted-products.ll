; A rewritten comparison keeps its direction, and a shift joins only a product that has no other use.
; RUN: opt -S -passes='instcombine' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Without a wrap, `x + 1 <= y` is `x < y`.
; CHECK-LABEL: define {{.*}}@at_most(
; CHECK: icmp ult i32 %x, %y
define i1 @at_most(i32 %x, i32 %y) {
  %next = add nuw i32 %x, 1
  %t = icmp ule i32 %next, %y
  ret i1 %t
}

; Without a wrap, `x + 1 > y` is `x >= y`.
; CHECK-LABEL: define {{.*}}@above(
; CHECK: icmp uge i32 %x, %y
define i1 @above(i32 %x, i32 %y) {
  %next = add nuw i32 %x, 1
  %t = icmp ugt i32 %next, %y
  ret i1 %t
}

; A sum that wraps is zero, which is at most anything.
; CHECK-LABEL: define {{.*}}@may_wrap(
; CHECK: icmp ule i32 %next, %y
define i1 @may_wrap(i32 %x, i32 %y) {
  %next = add i32 %x, 1
  %t = icmp ule i32 %next, %y
  ret i1 %t
}

; The signed flag says nothing of that wrap.
; CHECK-LABEL: define {{.*}}@wrong_flag(
; CHECK: icmp ule i32 %next, %y
define i1 @wrong_flag(i32 %x, i32 %y) {
  %next = add nsw i32 %x, 1
  %t = icmp ule i32 %next, %y
  ret i1 %t
}

; `y >= x + 1` becomes `y > x`, and not `x < y`.
; CHECK-LABEL: define {{.*}}@stays_greater(
; CHECK: icmp ugt i32 %y, %x
define i1 @stays_greater(i32 %x, i32 %y) {
  %next = add nuw i32 %x, 1
  %t = icmp uge i32 %y, %next
  ret i1 %t
}

; So it does if signed.
; CHECK-LABEL: define {{.*}}@stays_greater_signed(
; CHECK: icmp sgt i32 %y, %x
define i1 @stays_greater_signed(i32 %x, i32 %y) {
  %next = add nsw i32 %x, 1
  %t = icmp sge i32 %y, %next
  ret i1 %t
}

; A constant stays on the right, even if that turns the comparison round.
; CHECK-LABEL: define {{.*}}@constant_on_the_right(
; CHECK: icmp slt i32 %x, 5
define i1 @constant_on_the_right(i32 %x) {
  %d = sub nsw i32 5, %x
  %t = icmp sgt i32 %d, 0
  ret i1 %t
}

; A shift of a product is one product.
; CHECK-LABEL: define {{.*}}@shifted_product(
; CHECK: mul i32 %x, 88
; CHECK-NOT: shl
; CHECK: {{^}}}
define i32 @shifted_product(i32 %x) {
  %p = mul i32 %x, 11
  %r = shl i32 %p, 3
  ret i32 %r
}

; A rotate of a product needs no second product.
; CHECK-LABEL: define {{.*}}@rotated_product(
; CHECK: %p = mul i32 %x, 11
; CHECK-NOT: {{ mul }}
; CHECK: {{shl i32 %p, 13|@llvm.fshl}}
; CHECK-NOT: {{ mul }}
; CHECK: {{^}}}
define i32 @rotated_product(i32 %x) {
  %p = mul i32 %x, 11
  %high = shl i32 %p, 13
  %low = lshr i32 %p, 19
  %r = or i32 %high, %low
  ret i32 %r
}
