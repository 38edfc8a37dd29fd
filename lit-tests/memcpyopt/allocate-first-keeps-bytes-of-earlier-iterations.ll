; A slot that keeps bytes from one iteration to the next cannot be made in a block that is new in each iteration.
; RUN: lli %s
; RUN: opt -S -passes=memcpyopt %s | FileCheck %s
; RUN: opt -S -passes=memcpyopt %s | lli

; CHECK-LABEL: @main(
; CHECK: %slot = alloca
; CHECK: call void @llvm.memcpy
declare ptr @malloc(i64)
define i32 @main() {
entry:
  %slot = alloca [32 x i64], align 8
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %slot, i64 %i
  store i64 7, ptr %at
  %box = call ptr @malloc(i64 256)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %box, ptr align 8 %slot, i64 256, i1 false)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 2
  br i1 %more, label %loop, label %done
done:
  %v = load volatile i64, ptr %box
  %bad = icmp ne i64 %v, 7
  %r = zext i1 %bad to i32
  ret i32 %r
}
