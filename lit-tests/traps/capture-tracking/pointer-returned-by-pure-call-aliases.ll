; A callee that touches no memory can still hand its argument back, directly or
; by way of its own stack slot.
; RUN: opt -S -passes=gvn,dse %s | lli | FileCheck --match-full-lines %s
; CHECK: 2 3

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

define ptr @direct(ptr captures(ret: address, provenance) %p) nounwind willreturn memory(none) {
  ret ptr %p
}

define ptr @spilled(ptr %p) nounwind willreturn memory(none) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %reloaded = load ptr, ptr %slot
  ret ptr %reloaded
}

define i32 @main() {
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  %a.alias = call ptr @direct(ptr %a)
  store i32 2, ptr %a.alias
  %a.seen = load i32, ptr %a
  store i32 3, ptr %b
  %b.alias = call ptr @spilled(ptr %b)
  %b.seen = load i32, ptr %b.alias
  store i32 4, ptr %b
  call i32 (ptr, ...) @printf(ptr @format, i32 %a.seen, i32 %b.seen)
  ret i32 0
}
