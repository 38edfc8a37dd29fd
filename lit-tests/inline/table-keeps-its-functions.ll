; A function that a new table names is still in use, although no body names it any more.
; RUN: opt -S -passes='cgscc(inline,simplifycfg<switch-to-lookup>)' %s | FileCheck %s

; CHECK: define internal i32 @a(
; CHECK: define internal i32 @b(
; CHECK: define internal i32 @c(

define internal i32 @a() { ret i32 1 }
define internal i32 @b() { ret i32 2 }
define internal i32 @c() { ret i32 3 }
define ptr @pick(i32 %x) {
entry:
  switch i32 %x, label %j [i32 0, label %ka
  i32 1, label %kb
  i32 2, label %kc]
ka:
  br label %j
kb:
  br label %j
kc:
  br label %j
j:
  %r = phi ptr [@a, %ka], [@b, %kb], [@c, %kc], [null, %entry]
  ret ptr %r
}
