; A load that is hoisted out of code that never runs may replace one that does, so its set must hold there too.
; RUN: opt -S -passes='require<points-to>,function(licm,gvn)' -aa-pipeline=default,sfs-aa %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@a = internal global i32 0
@slot = internal global ptr @a
@out = internal global ptr null

define i32 @main() {
entry:
  store ptr @slot, ptr @out
  store ptr null, ptr @out
  %out = call ptr @get_out()
  %is_wanted = icmp ne ptr %out, null
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %is_wanted, label %never, label %latch
never:
  store ptr @a, ptr %out
  %dead = load ptr, ptr @slot
  store i32 5, ptr %dead
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 2
  br i1 %again, label %loop, label %exit
exit:
  %live = load ptr, ptr @slot
  store i32 1, ptr @a
  store i32 2, ptr %live
  %v = load i32, ptr @a
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}

define internal ptr @get_out() {
  %out = load ptr, ptr @out
  ret ptr %out
}
