; A declaration is left as it is where the library's attributes would contradict the module.
; RUN: opt -S -verify-each -passes=inferattrs %s | FileCheck %s --match-full-lines

; CHECK: declare ptr @strcpy(ptr, ptr inalloca(i8))
declare ptr @strcpy(ptr, ptr inalloca(i8))
; CHECK: declare ptr @malloc(i64) #[[OWN:[0-9]+]]
declare ptr @malloc(i64) "alloc-family"="own"
; CHECK: declare i64 @strlen(ptr)
declare i64 @strlen(ptr)
; CHECK: declare i32 @strcmp(ptr captures(none), ptr captures(none)) #{{[0-9]+}}
declare i32 @strcmp(ptr, ptr)

define i32 @with_another_type(ptr %text) {
  %length = call i32 @strlen(ptr %text) nobuiltin
  ret i32 %length
}

; CHECK: attributes #[[OWN]] = { "alloc-family"="own" }
