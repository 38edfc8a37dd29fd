; Where null may be written, it is the address of a variable: in place of %p it would break memory(argmem: write).
; RUN: opt -S -passes='default<O2>' %s | FileCheck %s

; CHECK-LABEL: i32 @f(
; CHECK-NOT: ret i32 1

define internal void @set(ptr %p) null_pointer_is_valid noinline nounwind willreturn memory(argmem: write) {
  store i32 7, ptr %p
  ret void
}
define i32 @f() null_pointer_is_valid {
  store i32 1, ptr null
  call void @set(ptr null)
  %v = load i32, ptr null
  ret i32 %v
}
