; A slot with no llvm.lifetime.start is alive when its function starts. Its copy has to come alive for each call.
; RUN: opt -S -passes=inline %s | FileCheck %s

; CHECK-LABEL: define i32 @f(
; CHECK: loop:
; CHECK: {{call void @llvm.lifetime.start|call i32 @g}}

define internal i32 @g(i32 %x) {
  %s = alloca i32
  store i32 %x, ptr %s
  %v = load i32, ptr %s
  call void @llvm.lifetime.end.p0(ptr %s)
  ret i32 %v
}
define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%j, %loop]
  %r = call i32 @g(i32 %i)
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, 3
  br i1 %c, label %loop, label %out
out:
  ret i32 %r
}
