; A declaration gets the library's attributes only if it has the library's prototype and every caller may take it for the library's.
; RUN: opt -S -passes=inferattrs %s | FileCheck %s

; CHECK: declare i64 @strlen(ptr captures(none)) #
declare i64 @strlen(ptr)

; CHECK: declare float @log(float){{$}}
declare float @log(float)

; CHECK: declare i32 @strcmp(ptr, ptr){{$}}
declare i32 @strcmp(ptr, ptr)

; CHECK: declare i64 @strspn(ptr, ptr){{$}}
declare i64 @strspn(ptr, ptr)

define i32 @own_call(ptr %p) {
  %order = call i32 @strcmp(ptr %p, ptr %p) nobuiltin
  ret i32 %order
}

define i64 @own_function(ptr %p) "no-builtin-strspn" {
  %length = call i64 @strspn(ptr %p, ptr %p)
  ret i64 %length
}
