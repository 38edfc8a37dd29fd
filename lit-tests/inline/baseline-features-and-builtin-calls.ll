; Every x86-64 has SSE2, so naming it adds nothing. A `builtin` call has a meaning that its body does not show.
; RUN: opt -S -passes='inline' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @sse2(i32 %x) "target-features"="+sse,+sse2" {
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @avx2(i32 %x) "target-features"="+sse2,+avx2" {
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @replaced(i32 %x) nobuiltin {
  %r = add i32 %x, 1
  ret i32 %r
}

; A caller that lists no feature has SSE2.
; CHECK-LABEL: define {{.*}}@baseline(
; CHECK-NOT: call
; CHECK: {{^}}}
define i32 @baseline(i32 %x) {
  %r = call i32 @sse2(i32 %x)
  ret i32 %r
}

; It does not have AVX2.
; CHECK-LABEL: define {{.*}}@beyond_baseline(
; CHECK: call i32 @avx2
define i32 @beyond_baseline(i32 %x) {
  %r = call i32 @avx2(i32 %x)
  ret i32 %r
}

; A caller may turn SSE2 off.
; CHECK-LABEL: define {{.*}}@turned_off(
; CHECK: call i32 @sse2
define i32 @turned_off(i32 %x) "target-features"="-sse2" {
  %r = call i32 @sse2(i32 %x)
  ret i32 %r
}

; A `builtin` call stays a call.
; CHECK-LABEL: define {{.*}}@as_builtin(
; CHECK: call i32 @replaced
define i32 @as_builtin(i32 %x) {
  %r = call i32 @replaced(i32 %x) builtin
  ret i32 %r
}

; An ordinary call of the same function does not.
; CHECK-LABEL: define {{.*}}@as_function(
; CHECK-NOT: call
; CHECK: {{^}}}
define i32 @as_function(i32 %x) {
  %r = call i32 @replaced(i32 %x)
  ret i32 %r
}
