; A call that the order of stores narrows to one escaped function still enters it when the analysis runs again.
; RUN: opt -S -passes='require<points-to>,gvn' -aa-pipeline=default,sfs-aa %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@hook = global ptr null
@step = internal global ptr null
@x = internal global i32 0

define ptr @identity(ptr %p) {
  ret ptr %p
}

define internal void @first() {
  ret void
}

define internal void @second() {
  ret void
}

define internal void @third() {
  ret void
}

define i32 @main() {
  ; This call loses two of its three callees, which is what makes the analysis run again.
  store ptr @first, ptr @step
  store ptr @second, ptr @step
  store ptr @third, ptr @step
  %step = load ptr, ptr @step
  call void %step()

  store ptr @identity, ptr @hook
  %callee = load ptr, ptr @hook
  %p = call ptr %callee(ptr @x)
  store i32 1, ptr @x
  store i32 2, ptr %p
  %v = load i32, ptr @x
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
