; A library function is known by its name, its widths and its calling convention together.
; RUN: opt -S -passes=gvn %s | FileCheck %s

@g = global i64 0
declare i32 @strlen(ptr)
declare ptr @malloc(i32)
declare double @sqrtf(double)
declare i64 @strcmp(ptr, ptr)
declare fastcc double @exp(double)
declare i64 @strnlen(ptr, i64)
declare double @log(double)

; CHECK-LABEL: @others(
; CHECK-COUNT-5: load i64, ptr @g
define void @others(ptr %s) {
  store i64 1, ptr @g
  call i32 @strlen(ptr %s)
  %a = load i64, ptr @g
  %m = call ptr @malloc(i32 4)
  %b = load i64, ptr @g
  call double @sqrtf(double 1.0)
  %c = load i64, ptr @g
  call i64 @strcmp(ptr %s, ptr %s)
  %d = load i64, ptr @g
  call fastcc double @exp(double 1.0)
  %e = load i64, ptr @g
  call void (...) @use(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e)
  ret void
}

; CHECK-LABEL: @real(
; CHECK: ret i64 1
define i64 @real(ptr %s) {
  store i64 1, ptr @g
  call i64 @strnlen(ptr %s, i64 4)
  call double @log(double 1.0)
  %v = load i64, ptr @g
  ret i64 %v
}
declare void @use(...)
