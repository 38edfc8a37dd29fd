; The copy of a byval argument is a slot, whose address space need not be that of the parameter.
; RUN: opt -S -passes=inline %s -o %t
; RUN: %llvm-opt -passes=verify -disable-output %t
; RUN: FileCheck %s < %t

; CHECK-LABEL: define i32 @f(

target datalayout = "A5"
define internal i32 @g(ptr byval(i32) %p, i1 %c, ptr %o) {
  %s = select i1 %c, ptr %p, ptr %o
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @f(ptr %q, i1 %c) {
  %r = call i32 @g(ptr byval(i32) %q, i1 %c, ptr %q)
  ret i32 %r
}
