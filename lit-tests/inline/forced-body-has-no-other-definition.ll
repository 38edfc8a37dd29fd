; An alwaysinline function that is only lent may have no definition anywhere, so a call that stays does not link.
; Neither a stack protector, nor another processor, nor a slot of varying size makes the inlining impossible.
; RUN: opt -S -passes=always-inline %s | FileCheck %s

define available_externally i32 @guarded(i32 %x) alwaysinline sspstrong {
  ret i32 %x
}
define available_externally i32 @generic(i32 %x) alwaysinline "target-cpu"="x86-64" {
  ret i32 %x
}
define available_externally i32 @varying(i32 %n) alwaysinline {
  %slot = alloca i32, i32 %n
  store volatile i32 %n, ptr %slot
  ret i32 %n
}

; CHECK-LABEL: define i32 @unguarded(
; CHECK-NOT: @guarded
define i32 @unguarded(i32 %x) {
  %r = call i32 @guarded(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @tuned(
; CHECK-NOT: @generic
define i32 @tuned(i32 %x) "target-cpu"="haswell" {
  %r = call i32 @generic(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: define i32 @plain(
; CHECK-NOT: @varying
define i32 @plain(i32 %x) {
  %r = call i32 @varying(i32 %x)
  ret i32 %r
}
