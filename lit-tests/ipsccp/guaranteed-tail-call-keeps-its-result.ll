; A tail call is guaranteed only while its result is what the caller returns, so that result stays, constant or not.
; RUN: opt -S -passes=ipsccp %s | FileCheck %s

; CHECK: %r = tail call tailcc i32 @odd(
; CHECK-NEXT: ret i32 %r
; CHECK: %r = tail call tailcc i32 @even(
; CHECK-NEXT: ret i32 %r

define tailcc i32 @even(i32 %n) noinline {
  %z = icmp eq i32 %n, 0
  br i1 %z, label %done, label %more
done:
  ret i32 0
more:
  %m = sub i32 %n, 1
  %r = tail call tailcc i32 @odd(i32 %m)
  ret i32 %r
}
define tailcc i32 @odd(i32 %n) noinline {
  store volatile i32 %n, ptr @g
  %r = tail call tailcc i32 @even(i32 %n)
  ret i32 %r
}
@g = global i32 0
define i32 @main() {
  %r = call tailcc i32 @even(i32 10000000)
  ret i32 %r
}
