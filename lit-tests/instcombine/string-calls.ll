; A call of a string function is simplified where an argument is a constant string, or its result is only tested.
; RUN: opt -S -passes='instcombine' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@abc = constant [4 x i8] c"abc\00"
@abd = constant [4 x i8] c"abd\00"
@high = constant [2 x i8] c"\FF\00"
@eight = constant [9 x i8] c"abcdefgh\00"
@variable = global [4 x i8] c"abc\00"
@replaceable = weak constant [4 x i8] c"abc\00"

declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)
declare ptr @stpcpy(ptr, ptr)
declare ptr @strcat(ptr, ptr)
declare ptr @strchr(ptr, i32)

; The length of a constant string is known.
; CHECK-LABEL: define {{.*}}@length(
; CHECK: ret i64 3
define i64 @length() {
  %r = call i64 @strlen(ptr @abc)
  ret i64 %r
}

; So is that of its tail.
; CHECK-LABEL: define {{.*}}@length_of_tail(
; CHECK: ret i64 1
define i64 @length_of_tail() {
  %r = call i64 @strlen(ptr getelementptr (i8, ptr @abc, i64 2))
  ret i64 %r
}

; A variable may have changed.
; CHECK-LABEL: define {{.*}}@length_of_variable(
; CHECK: call i64 @strlen
define i64 @length_of_variable() {
  %r = call i64 @strlen(ptr @variable)
  ret i64 %r
}

; The linker may choose another weak string.
; CHECK-LABEL: define {{.*}}@length_of_weak(
; CHECK: call i64 @strlen
define i64 @length_of_weak() {
  %r = call i64 @strlen(ptr @replaceable)
  ret i64 %r
}

; A `nobuiltin` call is not one of the library.
; CHECK-LABEL: define {{.*}}@length_nobuiltin(
; CHECK: call i64 @strlen
define i64 @length_nobuiltin() {
  %r = call i64 @strlen(ptr @abc) nobuiltin
  ret i64 %r
}

; The caller can forbid one function by name.
; CHECK-LABEL: define {{.*}}@length_forbidden(
; CHECK: call i64 @strlen
define i64 @length_forbidden() "no-builtin-strlen" {
  %r = call i64 @strlen(ptr @abc)
  ret i64 %r
}

; An operand bundle would be lost with the call.
; CHECK-LABEL: define {{.*}}@length_with_bundle(
; CHECK: call i64 @strlen
define i64 @length_with_bundle() {
  %r = call i64 @strlen(ptr @abc) [ "deopt"() ]
  ret i64 %r
}

; A string is empty if its first byte is zero.
; CHECK-LABEL: define {{.*}}@is_empty(
; CHECK-NOT: call
; CHECK: load i8, ptr %s
; CHECK-NOT: call
; CHECK: {{^}}}
define i1 @is_empty(ptr %s) {
  %r = call i64 @strlen(ptr %s)
  %t = icmp eq i64 %r, 0
  ret i1 %t
}

; The first byte does not answer a comparison with another number.
; CHECK-LABEL: define {{.*}}@is_one_long(
; CHECK: call i64 @strlen
define i1 @is_one_long(ptr %s) {
  %r = call i64 @strlen(ptr %s)
  %t = icmp eq i64 %r, 1
  ret i1 %t
}

; Two constant strings have a known order.
; CHECK-LABEL: define {{.*}}@ordered(
; CHECK: ret i1 true
define i1 @ordered() {
  %r = call i32 @strcmp(ptr @abc, ptr @abd)
  %t = icmp slt i32 %r, 0
  ret i1 %t
}

; Characters compare as unsigned.
; CHECK-LABEL: define {{.*}}@ordered_unsigned(
; CHECK: ret i1 true
define i1 @ordered_unsigned() {
  %r = call i32 @strcmp(ptr @high, ptr @abc)
  %t = icmp sgt i32 %r, 0
  ret i1 %t
}

; One constant string is not enough.
; CHECK-LABEL: define {{.*}}@order_unknown(
; CHECK: call i32 @strcmp
define i1 @order_unknown(ptr %s) {
  %r = call i32 @strcmp(ptr %s, ptr @abc)
  %t = icmp slt i32 %r, 0
  ret i1 %t
}

; Ranges of no bytes are equal.
; CHECK-LABEL: define {{.*}}@memcmp_of_nothing(
; CHECK: ret i32 0
define i32 @memcmp_of_nothing(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 0)
  ret i32 %r
}

; Longer ones have to be read.
; CHECK-LABEL: define {{.*}}@memcmp_of_something(
; CHECK: call i32 @memcmp
define i32 @memcmp_of_something(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 3)
  ret i32 %r
}

; Ranges of no bytes are equal.
; CHECK-LABEL: define {{.*}}@strncmp_of_nothing(
; CHECK: ret i32 0
define i32 @strncmp_of_nothing(ptr %a, ptr %b) {
  %r = call i32 @strncmp(ptr %a, ptr %b, i64 0)
  ret i32 %r
}

; Longer ones have to be read.
; CHECK-LABEL: define {{.*}}@strncmp_of_something(
; CHECK: call i32 @strncmp
define i32 @strncmp_of_something(ptr %a, ptr %b) {
  %r = call i32 @strncmp(ptr %a, ptr %b, i64 3)
  ret i32 %r
}

; A copy of a constant string takes its zero along, and returns the destination.
; CHECK-LABEL: define {{.*}}@copied(
; CHECK: {{store i32 6513249|@llvm.memcpy.*@abc, i64 4,}}
; CHECK: ret ptr %to
define ptr @copied(ptr %to) {
  %r = call ptr @strcpy(ptr %to, ptr @abc)
  ret ptr %r
}

; `stpcpy` returns the address of that zero.
; CHECK-LABEL: define {{.*}}@copied_to_end(
; CHECK: {{store i32 6513249|@llvm.memcpy.*@abc, i64 4,}}
; CHECK: [[END:%.*]] = getelementptr {{.*}}i8, ptr %to, i64 3
; CHECK: ret ptr [[END]]
define ptr @copied_to_end(ptr %to) {
  %r = call ptr @stpcpy(ptr %to, ptr @abc)
  ret ptr %r
}

; `strcat` copies to the end of the destination, and returns its start.
; CHECK-LABEL: define {{.*}}@appended(
; CHECK: [[N:%.*]] = call i64 @strlen(ptr %to)
; CHECK: getelementptr {{.*}}i8, ptr %to, i64 [[N]]
; CHECK: {{store i32 6513249|@llvm.memcpy.*@abc, i64 4,}}
; CHECK: ret ptr %to
define ptr @appended(ptr %to) {
  %r = call ptr @strcat(ptr %to, ptr @abc)
  ret ptr %r
}

; The length of another source is not known.
; CHECK-LABEL: define {{.*}}@copied_unknown(
; CHECK: call ptr @strcpy
define ptr @copied_unknown(ptr noalias %to, ptr %s) {
  %r = call ptr @strcpy(ptr %to, ptr %s)
  ret ptr %r
}

; The function may not gain a `memcpy`.
; CHECK-LABEL: define {{.*}}@copied_without_memcpy(
; CHECK: call ptr @strcpy
define ptr @copied_without_memcpy(ptr %to) "no-builtin-memcpy" {
  %r = call ptr @strcpy(ptr %to, ptr @abc)
  ret ptr %r
}

; The function may not gain a `strlen`.
; CHECK-LABEL: define {{.*}}@appended_without_strlen(
; CHECK: call ptr @strcat
define ptr @appended_without_strlen(ptr %to) "no-builtin-strlen" {
  %r = call ptr @strcat(ptr %to, ptr @abc)
  ret ptr %r
}

; A search of a short string that is only tested becomes comparisons.
; CHECK-LABEL: define {{.*}}@is_among(
; CHECK-NOT: call
; CHECK: {{^}}}
define i1 @is_among(i32 noundef %c) {
  %r = call ptr @strchr(ptr @abc, i32 %c)
  %t = icmp ne ptr %r, null
  ret i1 %t
}

; The search takes the low byte of its argument, and finds the final zero too.
; CHECK-LABEL: define {{.*}}@finds_the_zero(
; CHECK: ret i1 true
define i1 @finds_the_zero() {
  %r = call ptr @strchr(ptr @abc, i32 256)
  %t = icmp ne ptr %r, null
  ret i1 %t
}

; Comparisons do not say where the character is.
; CHECK-LABEL: define {{.*}}@position_among(
; CHECK: call ptr @strchr
define ptr @position_among(i32 noundef %c) {
  %r = call ptr @strchr(ptr @abc, i32 %c)
  ret ptr %r
}

; Eight characters are left to the library.
; CHECK-LABEL: define {{.*}}@is_among_many(
; CHECK: call ptr @strchr
define i1 @is_among_many(i32 noundef %c) {
  %r = call ptr @strchr(ptr @eight, i32 %c)
  %t = icmp ne ptr %r, null
  ret i1 %t
}
