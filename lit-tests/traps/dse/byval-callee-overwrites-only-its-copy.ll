; The callee initializes its own copy of a byval argument. The caller's object is
; untouched, so the store before the call is still live after it.
; RUN: opt -S -passes=dse %s | lli | FileCheck --match-full-lines %s
; CHECK: 7

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@cell = global i32 0

define void @scribble(ptr byval(i32) captures(none) initializes((0, 4)) %copy) nounwind memory(argmem: readwrite) {
  store i32 99, ptr %copy
  ret void
}

define void @set_and_pass(ptr noalias %p) {
  store i32 7, ptr %p
  call void @scribble(ptr byval(i32) %p)
  ret void
}

define i32 @main() {
  call void @set_and_pass(ptr @cell)
  %r = load i32, ptr @cell
  call i32 (ptr, ...) @printf(ptr @format, i32 %r)
  ret i32 0
}
