; `printf`, `sprintf` and `snprintf` with a trivial format become simpler calls, stores or copies.
; RUN: opt -S -passes='instcombine' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@x = constant [2 x i8] c"x\00"
@abc = constant [4 x i8] c"abc\00"
@percent = constant [3 x i8] c"%%\00"
@character = constant [3 x i8] c"%c\00"
@string = constant [3 x i8] c"%s\00"
@line = constant [4 x i8] c"%s\0A\00"
@number = constant [3 x i8] c"%d\00"

declare i32 @printf(ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)

; A format of one character is `putchar`.
; CHECK-LABEL: define {{.*}}@one_character(
; CHECK: @putchar(i32 120)
; CHECK-NOT: @printf
; CHECK: {{^}}}
define void @one_character() {
  %r = call i32 (ptr, ...) @printf(ptr @x)
  ret void
}

; So is `%c`.
; CHECK-LABEL: define {{.*}}@any_character(
; CHECK: @putchar(i32 %c)
; CHECK-NOT: @printf
; CHECK: {{^}}}
define void @any_character(i32 noundef %c) {
  %r = call i32 (ptr, ...) @printf(ptr @character, i32 %c)
  ret void
}

; A string and a newline are `puts`.
; CHECK-LABEL: define {{.*}}@one_line(
; CHECK: @puts(ptr %s)
; CHECK-NOT: @printf
; CHECK: {{^}}}
define void @one_line(ptr noundef %s) {
  %r = call i32 (ptr, ...) @printf(ptr @line, ptr %s)
  ret void
}

; `puts` would add a newline.
; CHECK-LABEL: define {{.*}}@no_newline(
; CHECK: @printf
define void @no_newline(ptr noundef %s) {
  %r = call i32 (ptr, ...) @printf(ptr @string, ptr %s)
  ret void
}

; A conversion is not printed as it stands.
; CHECK-LABEL: define {{.*}}@escaped_percent(
; CHECK: @printf
define void @escaped_percent() {
  %r = call i32 (ptr, ...) @printf(ptr @percent)
  ret void
}

; The function may not gain a `puts`.
; CHECK-LABEL: define {{.*}}@line_without_puts(
; CHECK: @printf
define void @line_without_puts(ptr noundef %s) "no-builtin-puts" {
  %r = call i32 (ptr, ...) @printf(ptr @line, ptr %s)
  ret void
}

; `putchar` returns the character, and `printf` the count.
; CHECK-LABEL: define {{.*}}@count_is_used(
; CHECK: @printf
define i32 @count_is_used() {
  %r = call i32 (ptr, ...) @printf(ptr @x)
  ret i32 %r
}

; A format without conversions is copied, and its length returned.
; CHECK-LABEL: define {{.*}}@plain(
; CHECK: {{store i32 6513249|@llvm.memcpy.*@abc, i64 4,}}
; CHECK: ret i32 3
define i32 @plain(ptr %to) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @abc)
  ret i32 %r
}

; A format with a conversion is not.
; CHECK-LABEL: define {{.*}}@with_percent(
; CHECK: @sprintf
define i32 @with_percent(ptr %to) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @percent)
  ret i32 %r
}

; Numbers are left to the library.
; CHECK-LABEL: define {{.*}}@with_number(
; CHECK: @sprintf
define i32 @with_number(ptr %to, i32 noundef %n) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @number, i32 %n)
  ret i32 %r
}

; `%c` stores the character and a zero.
; CHECK-LABEL: define {{.*}}@stored_character(
; CHECK: store i8 %{{.*}}, ptr %to
; CHECK: store i8 0
; CHECK: ret i32 1
define i32 @stored_character(ptr %to, i32 noundef %c) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @character, i32 %c)
  ret i32 %r
}

; `%s` copies one byte more than the length.
; CHECK-LABEL: define {{.*}}@any_string(
; CHECK: [[N:%.*]] = call i64 @strlen(ptr %s)
; CHECK: [[BYTES:%.*]] = add {{.*}}i64 [[N]], 1
; CHECK: @llvm.memcpy{{.*}}i64 [[BYTES]]
define i32 @any_string(ptr noalias %to, ptr noundef %s) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @string, ptr %s)
  ret i32 %r
}

; The function may not gain a `memcpy`.
; CHECK-LABEL: define {{.*}}@plain_without_memcpy(
; CHECK: @sprintf
define i32 @plain_without_memcpy(ptr %to) "no-builtin-memcpy" {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @abc)
  ret i32 %r
}

; `snprintf` copies a string that fits with its zero.
; CHECK-LABEL: define {{.*}}@fits(
; CHECK: {{store i32 6513249|@llvm.memcpy.*@abc, i64 4,}}
; CHECK: ret i32 3
define i32 @fits(ptr %to) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 4, ptr @string, ptr @abc)
  ret i32 %r
}

; With a byte less it has to cut the string.
; CHECK-LABEL: define {{.*}}@is_cut(
; CHECK: @snprintf
define i32 @is_cut(ptr %to) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 3, ptr @abc)
  ret i32 %r
}

; A character needs two bytes.
; CHECK-LABEL: define {{.*}}@character_fits(
; CHECK-NOT: call
; CHECK: ret i32 1
define i32 @character_fits(ptr %to, i32 noundef %c) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 2, ptr @character, i32 %c)
  ret i32 %r
}

; One byte holds only the zero.
; CHECK-LABEL: define {{.*}}@character_is_cut(
; CHECK: @snprintf
define i32 @character_is_cut(ptr %to, i32 noundef %c) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 1, ptr @character, i32 %c)
  ret i32 %r
}

; A string of unknown length may not fit.
; CHECK-LABEL: define {{.*}}@unknown_length(
; CHECK: @snprintf
define i32 @unknown_length(ptr noalias %to, ptr noundef %s) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 8, ptr @string, ptr %s)
  ret i32 %r
}

; Nothing is certain to fit in an unknown size.
; CHECK-LABEL: define {{.*}}@unknown_room(
; CHECK: @snprintf
define i32 @unknown_room(ptr %to, i64 noundef range(i64 0, 8) %n) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 %n, ptr @abc)
  ret i32 %r
}
