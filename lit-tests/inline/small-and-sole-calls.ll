; RUN: opt -S -passes='cgscc(inline)' -verify-each -pass-remarks-missed=inline %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t

; CHECK-NOT: define internal i32 @get(
define internal i32 @get(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @inlines_and_erases_the_callee(
; CHECK-NOT: call
; CHECK: load i32, ptr %q
define i32 @inlines_and_erases_the_callee(ptr %q) {
  %r = call i32 @get(ptr %q)
  ret i32 %r
}

define i32 @forbidden() noinline {
  ret i32 1
}
define weak i32 @replaceable() {
  ret i32 1
}
define i32 @needs_avx() "target-features"="+avx" {
  ret i32 1
}
define i32 @recursive() {
  %r = call i32 @recursive()
  ret i32 %r
}
define i32 @jumps_back() {
  %r = call i32 @setjmp(ptr null)
  ret i32 %r
}
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: @keeps_calls(
; CHECK-COUNT-5: call i32
; WHY: it is marked noinline
; WHY: the linker may replace the callee
; WHY: the attributes of the caller and the callee differ
; WHY-COUNT-2: the code cannot be copied
define void @keeps_calls() {
  call i32 @forbidden()
  call i32 @replaceable()
  call i32 @needs_avx()
  call i32 @recursive()
  call i32 @jumps_back()
  ret void
}

; CHECK-LABEL: @has_the_features(
; CHECK-NOT: call
; CHECK: ret i32 1
define i32 @has_the_features() "target-features"="+avx,+avx2" {
  %r = call i32 @needs_avx()
  ret i32 %r
}
