; initializes speaks only of accesses through that one argument. The callee may
; first read the same bytes through a global or through another argument.
; RUN: opt -S -passes=dse %s | lli | FileCheck --match-full-lines %s
; CHECK: 11 21

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)
@first = global i32 0
@second = global i32 0

define void @after_global(ptr captures(none) initializes((0, 4)) %out) nounwind {
  %old = load i32, ptr @first
  %new = add i32 %old, 1
  store i32 %new, ptr %out
  ret void
}

define void @after_argument(ptr captures(none) initializes((0, 4)) %out, ptr captures(none) %in) nounwind memory(argmem: readwrite) {
  %old = load i32, ptr %in
  %new = add i32 %old, 1
  store i32 %new, ptr %out
  ret void
}

define i32 @main() {
  store i32 10, ptr @first
  call void @after_global(ptr @first)
  store i32 20, ptr @second
  call void @after_argument(ptr @second, ptr @second)
  %a = load i32, ptr @first
  %b = load i32, ptr @second
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b)
  ret i32 0
}
