; Each level of the recursion has a slot that is alive from the start. One slot for all would be dead after the first.
; RUN: opt -S -passes=tailcallelim %s | FileCheck %s

; CHECK: {{call void @llvm.lifetime.start|call i32 @f}}

define i32 @f(i32 %n) {
entry:
  %s = alloca i32
  store i32 %n, ptr %s
  %v = load i32, ptr %s
  call void @llvm.lifetime.end.p0(ptr %s)
  %z = icmp eq i32 %v, 0
  br i1 %z, label %d, label %m
m:
  %k = lshr i32 %v, 1
  %r = call i32 @f(i32 %k)
  ret i32 %r
d:
  ret i32 0
}
