; A zero that is written over part of a pointer changes where it points.
; RUN: opt -S -passes='require<points-to>,gvn' %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@page = internal global [4 x i64] zeroinitializer, align 256
@slot = internal global ptr getelementptr (i8, ptr @page, i64 8)

define i32 @main() {
  store i8 0, ptr @slot
  %start = load ptr, ptr @slot
  store i32 1, ptr @page
  store i32 2, ptr %start
  %v = load i32, ptr @page
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
