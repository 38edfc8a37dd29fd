; A global that another module defines may be larger than its declared type, so a store need not replace all it holds.
; RUN: split-file %s %t
; RUN: opt -S -passes='require<points-to>,gvn' -aa-pipeline=default,sfs-aa %t/main.ll -o %t/after.ll
; RUN: lli -extra-module=%t/table.ll %t/after.ll | FileCheck %s
; CHECK: {{^}}2{{$}}

;--- table.ll
@table = global [2 x ptr] zeroinitializer

;--- main.ll
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@table = external global [0 x ptr]
@a = internal global i32 0
@b = internal global i32 0

define internal ptr @first() {
  %p = load ptr, ptr @table
  ret ptr %p
}

define i32 @main() {
  store ptr @a, ptr @table
  store ptr @b, ptr getelementptr (ptr, ptr @table, i64 1)
  %p = call ptr @first()
  store i32 1, ptr @a
  store i32 2, ptr %p
  %v = load i32, ptr @a
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
