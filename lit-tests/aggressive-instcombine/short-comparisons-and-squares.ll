; A comparison with a short string is written out, and `pow(x, 2)` is called only to report an overflow.
; RUN: opt -S -passes='aggressive-instcombine' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@a = constant [2 x i8] c"a\00"
@abc = constant [4 x i8] c"abc\00"
@abcd = constant [5 x i8] c"abcd\00"

declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare double @pow(double, double)
declare float @powf(float, float)

; The second byte is read only if the first one matches.
; CHECK-LABEL: define {{.*}}@one_letter(
; CHECK: load i8
; CHECK: br i1
; CHECK: load i8
; CHECK-NOT: {{load|call}}
; CHECK: {{^}}}
define i1 @one_letter(ptr %s) {
  %r = call i32 @strcmp(ptr %s, ptr @a)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; With the constant first, each byte is subtracted from it.
; CHECK-LABEL: define {{.*}}@constant_first(
; CHECK: sub i32 97, %
; CHECK-NOT: call
; CHECK: {{^}}}
define i1 @constant_first(ptr %s) {
  %r = call i32 @strcmp(ptr @a, ptr %s)
  %t = icmp slt i32 %r, 0
  ret i1 %t
}

; Four bytes, with the zero, are the most.
; CHECK-LABEL: define {{.*}}@three_letters(
; CHECK: load i8
; CHECK: load i8
; CHECK: load i8
; CHECK: load i8
; CHECK-NOT: {{load|call}}
; CHECK: {{^}}}
define i1 @three_letters(ptr %s) {
  %r = call i32 @strcmp(ptr %s, ptr @abc)
  %t = icmp sgt i32 %r, 0
  ret i1 %t
}

; Five are left to the library.
; CHECK-LABEL: define {{.*}}@four_letters(
; CHECK: call i32 @strcmp
define i1 @four_letters(ptr %s) {
  %r = call i32 @strcmp(ptr %s, ptr @abcd)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; `strncmp` stops at its limit.
; CHECK-LABEL: define {{.*}}@prefix(
; CHECK: load i8
; CHECK: load i8
; CHECK-NOT: {{load|call}}
; CHECK: {{^}}}
define i1 @prefix(ptr %s) {
  %r = call i32 @strncmp(ptr %s, ptr @abcd, i64 2)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; It also stops at the zero.
; CHECK-LABEL: define {{.*}}@limit_past_the_end(
; CHECK: load i8
; CHECK: load i8
; CHECK-NOT: {{load|call}}
; CHECK: {{^}}}
define i1 @limit_past_the_end(ptr %s) {
  %r = call i32 @strncmp(ptr %s, ptr @a, i64 9)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; With a limit of zero, no byte may be read.
; CHECK-LABEL: define {{.*}}@no_bytes(
; CHECK-NOT: load
; CHECK: {{^}}}
define i1 @no_bytes(ptr %s) {
  %r = call i32 @strncmp(ptr %s, ptr @a, i64 0)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; The limit has to be a constant.
; CHECK-LABEL: define {{.*}}@unknown_limit(
; CHECK: call i32 @strncmp
define i1 @unknown_limit(ptr %s, i64 noundef %n) {
  %r = call i32 @strncmp(ptr %s, ptr @a, i64 %n)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; So has one of the strings.
; CHECK-LABEL: define {{.*}}@unknown_strings(
; CHECK: call i32 @strcmp
define i1 @unknown_strings(ptr %s, ptr %u) {
  %r = call i32 @strcmp(ptr %s, ptr %u)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; Only the sign of the result is the same as the library's.
; CHECK-LABEL: define {{.*}}@result_is_kept(
; CHECK: call i32 @strcmp
define i32 @result_is_kept(ptr %s) {
  %r = call i32 @strcmp(ptr %s, ptr @a)
  ret i32 %r
}

; A `nobuiltin` call is not one of the library.
; CHECK-LABEL: define {{.*}}@not_the_library(
; CHECK: call i32 @strcmp
define i1 @not_the_library(ptr %s) {
  %r = call i32 @strcmp(ptr %s, ptr @a) nobuiltin
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; The call is smaller.
; CHECK-LABEL: define {{.*}}@small(
; CHECK: call i32 @strcmp
define i1 @small(ptr %s) optsize {
  %r = call i32 @strcmp(ptr %s, ptr @a)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

; A slot after the call stays in the entry block.
; CHECK-LABEL: define {{.*}}@slot_stays_static(
; CHECK-NOT: {{ br }}
; CHECK: %slot = alloca
; CHECK: br i1
define i1 @slot_stays_static(ptr %s) {
  %r = call i32 @strcmp(ptr %s, ptr @a)
  %slot = alloca i1
  %t = icmp eq i32 %r, 0
  store i1 %t, ptr %slot
  %v = load i1, ptr %slot
  ret i1 %v
}

; A square is a product, and the call runs only if that is infinite.
; CHECK-LABEL: define {{.*}}@square(
; CHECK: [[P:%.*]] = fmul double %x, %x
; CHECK: fcmp oeq double [[P]], 0x7FF0000000000000
; CHECK: br i1
; CHECK: call double @pow
; CHECK: ret double [[P]]
define double @square(double noundef %x) {
  %r = call double @pow(double %x, double 2.0)
  ret double %r
}

; So it is for a `float`.
; CHECK-LABEL: define {{.*}}@single_square(
; CHECK: fmul float %x, %x
; CHECK: br i1
; CHECK: call float @powf
define float @single_square(float noundef %x) {
  %r = call float @powf(float %x, float 2.0)
  ret float %r
}

; No other exponent is taken.
; CHECK-LABEL: define {{.*}}@cube(
; CHECK-NOT: fmul
; CHECK: {{^}}}
define double @cube(double noundef %x) {
  %r = call double @pow(double %x, double 3.0)
  ret double %r
}

; A call whose result is unused gains nothing.
; CHECK-LABEL: define {{.*}}@unused_square(
; CHECK-NOT: fmul
; CHECK: {{^}}}
define void @unused_square(double noundef %x) {
  %r = call double @pow(double %x, double 2.0)
  ret void
}
