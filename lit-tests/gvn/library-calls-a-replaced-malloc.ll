; The C library's allocators call one another, so with the module's own `malloc` they touch the module's memory.
; RUN: opt -S -passes=inferattrs,gvn %s | FileCheck %s --check-prefixes=CHECK,REPLACED
; RUN: sed 's/@malloc/@other/' %s | opt -S -passes=gvn | FileCheck %s --check-prefixes=CHECK,USUAL

@calls = global i64 0
@pool = global [64 x i8] zeroinitializer

define ptr @malloc(i64 %size) {
  store i64 1, ptr @calls
  ret ptr @pool
}

declare ptr @strdup(ptr)
declare ptr @calloc(i64, i64)

; CHECK-LABEL: @through_strdup(
; REPLACED: ret i64 %count
; USUAL: ret i64 0
define i64 @through_strdup(ptr %text, ptr %out) {
  store i64 0, ptr @calls
  %copy = call ptr @strdup(ptr %text)
  %count = load i64, ptr @calls
  store ptr %copy, ptr %out
  ret i64 %count
}

; CHECK-LABEL: @through_calloc(
; REPLACED: ret i64 %count
; USUAL: ret i64 0
define i64 @through_calloc(ptr %out) {
  store i64 0, ptr @calls
  %block = call ptr @calloc(i64 1, i64 8)
  %count = load i64, ptr @calls
  store ptr %block, ptr %out
  ret i64 %count
}
