; A call of `llvm.eh.sjlj.setjmp` returns twice although it has no `returns_twice`, and then sees later stores.
; RUN: opt -S -passes='require<points-to>,gvn' -aa-pipeline=default,sfs-aa %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@buffer = internal global [5 x ptr] zeroinitializer, align 16
@a = internal global i32 0
@b = internal global i32 0
@slot = internal global ptr @a

define internal void @jump() noinline {
  store ptr @b, ptr @slot
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}

define i32 @main() norecurse "frame-pointer"="all" {
entry:
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave.p0()
  store ptr %stack, ptr getelementptr (ptr, ptr @buffer, i64 2)
  %status = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %is_first = icmp eq i32 %status, 0
  br i1 %is_first, label %first, label %second
first:
  call void @jump()
  unreachable
second:
  %p = load ptr, ptr @slot
  store i32 1, ptr @b
  store i32 2, ptr %p
  %v = load i32, ptr @b
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
