; Some targets want an `int` argument extended, so a call of the C library is made up only where none does.
; RUN: opt -passes=instcombine -mtriple=x86_64-unknown-linux-gnu %s -S | FileCheck %s --check-prefix=KNOWN
; RUN: opt -passes=instcombine -mtriple=s390x-unknown-linux-gnu -data-layout=E-n32:64 %s -S | FileCheck %s --check-prefix=OTHER

@format = private constant [3 x i8] c"%c\00"
declare i32 @printf(ptr, ...)

; KNOWN: call i32 @putchar(i32 %c)
; OTHER-NOT: putchar
define void @one_character(i32 %c) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %c)
  ret void
}
