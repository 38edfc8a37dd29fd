; RUN: opt -S -passes=instcombine -verify-each %s | FileCheck %s
target datalayout = "e-n8:16:32:64"

; CHECK-LABEL: @constants_meet(
; CHECK-NEXT: icmp eq i32 %x, 4
define i1 @constants_meet(i32 %x) {
  %a = add i32 1, %x
  %b = add i32 %a, 2
  %c = icmp eq i32 %b, 7
  ret i1 %c
}

; CHECK-LABEL: @order_needs_nsw(
; CHECK-NEXT: icmp slt i32 %x, 4
; CHECK-LABEL: @order_stays_without_nsw(
; CHECK-NEXT: add i32 %x, 3
define i1 @order_needs_nsw(i32 %x) {
  %a = add nsw i32 %x, 3
  %c = icmp slt i32 %a, 7
  ret i1 %c
}
define i1 @order_stays_without_nsw(i32 %x) {
  %a = add i32 %x, 3
  %c = icmp slt i32 %a, 7
  ret i1 %c
}

; CHECK-LABEL: @ranges_decide(
; CHECK-NEXT: ret i1 true
; CHECK-LABEL: @ranges_do_not_decide(
; CHECK: icmp
define i1 @ranges_decide(i8 %b) {
  %w = zext i8 %b to i32
  %n = add i32 %w, 1
  %c = icmp ult i32 %n, 257
  ret i1 %c
}
define i1 @ranges_do_not_decide(i8 %b) {
  %w = zext i8 %b to i32
  %n = add i32 %w, 1
  %c = icmp ult i32 %n, 256
  ret i1 %c
}

; CHECK-LABEL: @select_hides_poison(
; CHECK-NEXT: select
; CHECK-LABEL: @select_of_defined_flag(
; CHECK-NEXT: and i1
define i1 @select_hides_poison(i1 %p, i1 %q) {
  %r = select i1 %p, i1 %q, i1 false
  ret i1 %r
}
define i1 @select_of_defined_flag(i1 %p, i1 noundef %q) {
  %r = select i1 %p, i1 %q, i1 false
  ret i1 %r
}

; CHECK-LABEL: @addresses_compare_by_index(
; CHECK-NEXT: icmp eq i64 %n, 0
; CHECK-LABEL: @addresses_may_wrap(
; CHECK: icmp eq ptr
define i1 @addresses_compare_by_index(ptr %p, i64 %n) {
  %end = getelementptr inbounds i32, ptr %p, i64 %n
  %c = icmp eq ptr %end, %p
  ret i1 %c
}
define i1 @addresses_may_wrap(ptr %p, i64 %n) {
  %end = getelementptr i32, ptr %p, i64 %n
  %c = icmp eq ptr %end, %p
  ret i1 %c
}

; CHECK-LABEL: @load_sinks(
; CHECK-NEXT: br i1
; CHECK-LABEL: @load_stays_before_a_store(
; CHECK-NEXT: load
define i32 @load_sinks(ptr %p, i1 %c) {
  %v = load i32, ptr %p
  br i1 %c, label %use, label %skip
use:
  ret i32 %v
skip:
  ret i32 0
}
define i32 @load_stays_before_a_store(ptr %p, ptr %q, i1 %c) {
  %v = load i32, ptr %p
  store i32 1, ptr %q
  br i1 %c, label %use, label %skip
use:
  ret i32 %v
skip:
  ret i32 0
}

@fixed = constant [3 x i8] c"ab\00"
@changing = global [3 x i8] c"ab\00"
declare i64 @strlen(ptr)

; CHECK-LABEL: @measures_only_a_constant(
; CHECK-NEXT: call i64 @strlen(ptr @changing)
; CHECK-NEXT: add i64 {{.*}}, 2
define i64 @measures_only_a_constant() {
  %a = call i64 @strlen(ptr @fixed)
  %b = call i64 @strlen(ptr @changing)
  %sum = add i64 %a, %b
  ret i64 %sum
}
