; A caller that gains a resume keeps the personality, even with no landing pad.
; RUN: opt -S -passes=inline %s -o %t
; RUN: %llvm-opt -passes=verify -disable-output %t
; RUN: FileCheck %s < %t

; CHECK-LABEL: define void @f(

declare i32 @pers(...)
define internal void @again({ptr,i32} %e) personality ptr @pers {
  resume {ptr,i32} %e
}
define void @f({ptr,i32} %e) {
  call void @again({ptr,i32} %e)
  ret void
}
