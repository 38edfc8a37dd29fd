; RUN: opt -S -passes=gvn -verify-memoryssa %s | FileCheck %s

; CHECK-LABEL: @forwards_past_noalias_store(
; CHECK: ret i32 1
define i32 @forwards_past_noalias_store(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_after_may_alias_store(
; CHECK: ret i32 %v
define i32 @keeps_load_after_may_alias_store(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @takes_part_of_wider_store(
; CHECK: ret i8 3
define i8 @takes_part_of_wider_store(ptr %p) {
  store i32 u0x04030201, ptr %p
  %third = getelementptr i8, ptr %p, i64 2
  %v = load i8, ptr %third
  ret i8 %v
}

; CHECK-LABEL: @keeps_load_that_overhangs_store(
; CHECK: ret i32 %v
define i32 @keeps_load_that_overhangs_store(ptr %p) {
  store i32 u0x04030201, ptr %p
  %third = getelementptr i8, ptr %p, i64 2
  %v = load i32, ptr %third
  ret i32 %v
}

; CHECK-LABEL: @changes_type(
; CHECK: bitcast float %x to i32
; CHECK-NOT: load
define i32 @changes_type(ptr %p, float %x) {
  store float %x, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_volatile_load(
; CHECK: ret i32 %v
define i32 @keeps_volatile_load(ptr %p) {
  store i32 1, ptr %p
  %v = load volatile i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_atomic_load_after_plain_load(
; CHECK: load atomic
define i32 @keeps_atomic_load_after_plain_load(ptr %p) {
  %a = load i32, ptr %p
  %b = load atomic i32, ptr %p unordered, align 4
  %sum = add i32 %a, %b
  ret i32 %sum
}
