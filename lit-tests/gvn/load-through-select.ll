; RUN: opt -S -passes='gvn' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='gvn<no-through-selects>' %s | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: @selects_values(
; CHECK: [[V:%.*]] = select i1 %c, i32 1, i32 2
; CHECK: ret i32 [[V]]
; OFF-LABEL: @selects_values(
; OFF: load i32, ptr %p
define i32 @selects_values(ptr noalias %a, ptr %b, i1 %c) {
  store i32 1, ptr %a
  store i32 2, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @loads_if_arms_may_alias(
; CHECK: load i32, ptr %p
; OFF-LABEL: @loads_if_arms_may_alias(
define i32 @loads_if_arms_may_alias(ptr %a, ptr %b, i1 %c) {
  store i32 1, ptr %a
  store i32 2, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}
