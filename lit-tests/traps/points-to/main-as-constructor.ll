; A `main` whose address the module gives away may run more than once, so it need not start from the initializers.
; RUN: opt -S -passes='require<points-to>,gvn' -aa-pipeline=default,sfs-aa %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @main, ptr null }]
@a = internal global i32 0
@b = internal global i32 0
@slot = internal global ptr @a

; The first run prints 1, and the second prints 2.
define i32 @main() {
  %p = load ptr, ptr @slot
  store ptr @b, ptr @slot
  store i32 1, ptr @b
  store i32 2, ptr %p
  %v = load i32, ptr @b
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
