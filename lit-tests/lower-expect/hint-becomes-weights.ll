; RUN: opt -S -passes=lower-expect -verify-each %s | FileCheck %s

; CHECK-LABEL: @weighs(
; CHECK: br i1 %c, {{.*}} !prof
; CHECK-LABEL: @hint_does_not_decide(
; CHECK: br i1 %c, label %rare, label %usual{{$}}
; CHECK: "branch_weights", i32 1, i32 2000
define i32 @weighs(i64 %x, i64 %y) {
  %hint = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %c = icmp ne i64 %hint, 0
  br i1 %c, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 0
}
define i32 @hint_does_not_decide(i64 %x, i64 %y) {
  %hint = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %c = icmp ne i64 %hint, %y
  br i1 %c, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 0
}
