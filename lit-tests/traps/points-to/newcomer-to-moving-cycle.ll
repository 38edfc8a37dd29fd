; A pointer that joins a cycle through memory is moved by it, although the solver has collapsed the cycle by then.
; RUN: opt -S -passes='require<points-to>,gvn' %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@first = internal global [4 x i64] zeroinitializer
@second = internal global [4 x i64] zeroinitializer
@slot = internal global ptr null

define internal ptr @walk(ptr %slot, i32 %steps) noinline {
entry:
  br label %loop
loop:
  %at = phi ptr [ @first, %entry ], [ %next, %loop ]
  %step = phi i32 [ 0, %entry ], [ %done, %loop ]
  %saved = load ptr, ptr %slot
  %restarts = icmp eq i32 %step, 0
  %from = select i1 %restarts, ptr %saved, ptr %at
  %next = getelementptr i8, ptr %from, i64 8
  store ptr %from, ptr %slot
  %done = add i32 %step, 1
  %more = icmp ult i32 %done, %steps
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %next
}

define i32 @main() {
  store ptr @second, ptr @slot
  %end = call ptr @walk(ptr @slot, i32 2)
  %third = getelementptr i8, ptr @second, i64 16
  store i32 1, ptr %third
  store i32 2, ptr %end
  %v = load i32, ptr %third
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
