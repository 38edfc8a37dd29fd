; RUN: opt -S -passes=argpromotion -verify-each %s | FileCheck %s

declare void @pure() memory(none) nounwind willreturn
declare void @writes() nounwind willreturn
declare void @exits() memory(none)

; CHECK: define internal i32 @promoted(i32 %v)
; CHECK: define internal i32 @may_be_written_first(ptr %p)
; CHECK: define internal i32 @load_may_not_run(ptr %p)
define internal i32 @promoted(ptr %p) {
  call void @pure()
  %v = load i32, ptr %p
  ret i32 %v
}
define internal i32 @may_be_written_first(ptr %p) {
  call void @writes()
  %v = load i32, ptr %p
  ret i32 %v
}
define internal i32 @load_may_not_run(ptr %p) {
  call void @exits()
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: load i32, ptr %p
define void @caller(ptr %p) {
  call i32 @promoted(ptr %p)
  call i32 @may_be_written_first(ptr %p)
  call i32 @load_may_not_run(ptr %p)
  ret void
}
