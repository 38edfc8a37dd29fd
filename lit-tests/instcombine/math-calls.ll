; A function of libm is computed only where it cannot set `errno`.
; RUN: opt -S -passes='instcombine' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare double @sqrt(double)
declare double @log2(double)
declare double @exp2(double)
declare float @exp2f(float)
declare double @pow(double, double)

; A call on an ordinary constant with an ordinary result is computed.
; CHECK-LABEL: define {{.*}}@root(
; CHECK-NOT: call
; CHECK: ret double 3.000000e+00
define double @root() {
  %r = call double @sqrt(double 9.0)
  ret double %r
}

; So is one on two constants.
; CHECK-LABEL: define {{.*}}@power(
; CHECK-NOT: call
; CHECK: ret double 1.024000e+03
define double @power() {
  %r = call double @pow(double 2.0, double 10.0)
  ret double %r
}

; So is one on a `float`.
; CHECK-LABEL: define {{.*}}@single(
; CHECK-NOT: call
; CHECK: ret float 8.000000e+00
define float @single() {
  %r = call float @exp2f(float 3.0)
  ret float %r
}

; A domain error sets `errno`.
; CHECK-LABEL: define {{.*}}@negative_root(
; CHECK: call double @sqrt
define double @negative_root() {
  %r = call double @sqrt(double -1.0)
  ret double %r
}

; So does a pole.
; CHECK-LABEL: define {{.*}}@pole(
; CHECK: call double @log2
define double @pole() {
  %r = call double @log2(double 0.0)
  ret double %r
}

; So does an overflow.
; CHECK-LABEL: define {{.*}}@overflow(
; CHECK: call double @exp2
define double @overflow() {
  %r = call double @exp2(double 2000.0)
  ret double %r
}

; A `float` overflows where a `double` does not.
; CHECK-LABEL: define {{.*}}@single_overflow(
; CHECK: call float @exp2f
define float @single_overflow() {
  %r = call float @exp2f(float 200.0)
  ret float %r
}

; A subnormal result is left to the library.
; CHECK-LABEL: define {{.*}}@underflow(
; CHECK: call double @exp2
define double @underflow() {
  %r = call double @exp2(double -1050.0)
  ret double %r
}

; A `strictfp` call depends on the environment.
; CHECK-LABEL: define {{.*}}@strict(
; CHECK: call double @sqrt
define double @strict() strictfp {
  %r = call double @sqrt(double 2.0) strictfp
  ret double %r
}

; A square that sets no `errno` is a product.
; CHECK-LABEL: define {{.*}}@square(
; CHECK: fmul double %x, %x
define double @square(double noundef %x) {
  %r = call double @pow(double %x, double 2.0) memory(none)
  ret double %r
}

; The intrinsic never sets it.
; CHECK-LABEL: define {{.*}}@intrinsic_square(
; CHECK: fmul double %x, %x
define double @intrinsic_square(double noundef %x) {
  %r = call double @llvm.pow.f64(double %x, double 2.0)
  ret double %r
}

; Any other square may overflow and set it.
; CHECK-LABEL: define {{.*}}@square_with_errno(
; CHECK: call double @pow
define double @square_with_errno(double noundef %x) {
  %r = call double @pow(double %x, double 2.0)
  ret double %r
}

; Two products would round twice.
; CHECK-LABEL: define {{.*}}@cube(
; CHECK: call double @llvm.pow
define double @cube(double noundef %x) {
  %r = call double @llvm.pow.f64(double %x, double 3.0)
  ret double %r
}
