; RUN: opt -S -passes=gvn -verify-memoryssa %s | FileCheck %s

@table = constant [2 x i32] [i32 5, i32 6]
@variable = global [2 x i32] [i32 5, i32 6]
declare ptr @calloc(i64, i64)

; CHECK-LABEL: @reads_memset(
; CHECK: ret i16 257
define i16 @reads_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 8, i1 false)
  %last = getelementptr i8, ptr %p, i64 6
  %v = load i16, ptr %last
  ret i16 %v
}

; CHECK-LABEL: @keeps_load_past_memset(
; CHECK: ret i16 %v
define i16 @keeps_load_past_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 7, i1 false)
  %last = getelementptr i8, ptr %p, i64 6
  %v = load i16, ptr %last
  ret i16 %v
}

; CHECK-LABEL: @reads_copy_of_constant(
; CHECK: ret i32 6
define i32 @reads_copy_of_constant(ptr %p) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @table, i64 8, i1 false)
  %second = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %second
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_from_copy_of_variable(
; CHECK: load i32
define i32 @keeps_load_from_copy_of_variable(ptr %p) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @variable, i64 8, i1 false)
  %second = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %second
  ret i32 %v
}

; CHECK-LABEL: @reads_calloc(
; CHECK: ret i32 0
define i32 @reads_calloc() {
  %p = call ptr @calloc(i64 1, i64 4)
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_from_nobuiltin_calloc(
; CHECK: ret i32 %v
define i32 @keeps_load_from_nobuiltin_calloc() {
  %p = call ptr @calloc(i64 1, i64 4) nobuiltin
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_in_no_builtins_function(
; CHECK: ret i32 %v
define i32 @keeps_load_in_no_builtins_function() "no-builtins" {
  %p = call ptr @calloc(i64 1, i64 4)
  %v = load i32, ptr %p
  ret i32 %v
}
