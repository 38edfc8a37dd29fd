; RUN: opt -S -passes=early-cse %s | FileCheck %s

; A store on one path before both loads does not come between them.
; CHECK-LABEL: @join_before_both_loads(
; CHECK: %a = load
; CHECK-NOT: load
; CHECK: ret i32
define i32 @join_before_both_loads(ptr %p, ptr %q, i1 %c) {
entry:
  br i1 %c, label %write, label %join
write:
  store i32 0, ptr %q
  br label %join
join:
  %a = load i32, ptr %p
  %b = load i32, ptr %p
  %sum = add i32 %a, %b
  ret i32 %sum
}

; One on a path between them does.
; CHECK-LABEL: @join_between_the_loads(
; CHECK: %a = load
; CHECK: %b = load
define i32 @join_between_the_loads(ptr %p, ptr %q, i1 %c) {
entry:
  %a = load i32, ptr %p
  br i1 %c, label %write, label %join
write:
  store i32 0, ptr %q
  br label %join
join:
  %b = load i32, ptr %p
  %sum = add i32 %a, %b
  ret i32 %sum
}
