; A callee that keeps no pointer and touches only its arguments may still call one of them with the others.
; RUN: opt -S -aa-pipeline=basic-aa,andersen-aa -passes=gvn %s | FileCheck %s
; RUN: opt -S -aa-pipeline=basic-aa,das-aa -passes=gvn %s | FileCheck %s
; RUN: opt -S -aa-pipeline=basic-aa,steensgaard-aa -passes=gvn %s | FileCheck %s

declare void @apply(ptr captures(none), ptr captures(none)) memory(argmem: readwrite)

; CHECK-LABEL: @forwards_if_all_callers_are_here(
; CHECK: ret i32 1
define internal i32 @forwards_if_all_callers_are_here(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @reloads_if_lent(
; CHECK: ret i32 %v
define internal i32 @reloads_if_lent(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

define void @caller(ptr %any) {
  %a = alloca i32
  %b = alloca i32
  %c = alloca i32
  %d = alloca i32
  call i32 @forwards_if_all_callers_are_here(ptr %a, ptr %b)
  call i32 @reloads_if_lent(ptr %c, ptr %d)
  call void @apply(ptr @reloads_if_lent, ptr %any)
  ret void
}
