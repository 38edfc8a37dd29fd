; A value that is hoisted above an access through null is also computed on the heaps that this access rules out.
; RUN: opt -S -passes='require<points-to>,function(licm,gvn)' -aa-pipeline=default,shape-aa %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64)

define internal i32 @probe(i1 %has_out, i1 %flag) {
entry:
  %a = call ptr @malloc(i64 8)
  %b = call ptr @malloc(i64 8)
  br i1 %has_out, label %with, label %start
with:
  br label %start
start:
  %out = phi ptr [ %a, %with ], [ null, %entry ]
  %x = phi ptr [ %a, %with ], [ %b, %entry ]
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %latch ]
  br i1 %has_out, label %guarded, label %latch
guarded:
  %link = load ptr, ptr %out
  %early = select i1 %flag, ptr %x, ptr %a
  store i32 5, ptr %early
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 2
  br i1 %again, label %loop, label %exit
exit:
  %late = select i1 %flag, ptr %x, ptr %a
  store i32 1, ptr %b
  store i32 2, ptr %late
  %v = load i32, ptr %b
  ret i32 %v
}

define i32 @main() {
  %v = call i32 @probe(i1 false, i1 true)
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
