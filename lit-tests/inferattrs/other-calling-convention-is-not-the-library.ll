; A function in another calling convention is not the library's, so its declaration learns nothing from its name.
; RUN: opt -S -passes=inferattrs,gvn %s | FileCheck %s

@calls = external global i32

declare fastcc i64 @strlen(ptr)

; CHECK-LABEL: @count(
; CHECK: %after = load i32, ptr @calls
; CHECK: ret i32 %after
define i32 @count(ptr %text) {
  store i32 0, ptr @calls
  %length = call fastcc i64 @strlen(ptr %text)
  %after = load i32, ptr @calls
  ret i32 %after
}
