; RUN: opt -S -passes='loop-mssa(licm)' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes=licm %s | FileCheck %s

declare i1 @more(i32) nounwind willreturn memory(inaccessiblemem: readwrite)
declare i1 @more_or_exit(i32) memory(inaccessiblemem: readwrite)
declare i1 @more_and_write(i32) nounwind willreturn
declare i32 @measure(ptr) nounwind willreturn memory(argmem: read)

; CHECK-LABEL: @hoists_load_call_and_arithmetic(
; CHECK: load i32
; CHECK: call i32 @measure
; CHECK: sdiv
; CHECK: loop:
define void @hoists_load_call_and_arithmetic(ptr %p) {
entry:
  br label %loop
loop:
  %a = load i32, ptr %p
  %b = call i32 @measure(ptr %p)
  %ratio = sdiv i32 %a, %b
  %again = call i1 @more(i32 %ratio)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @keeps_what_the_loop_may_write(
; CHECK: loop:
; CHECK: load i32
; CHECK: call i32 @measure
define void @keeps_what_the_loop_may_write(ptr %p) {
entry:
  br label %loop
loop:
  %a = load i32, ptr %p
  %b = call i32 @measure(ptr %p)
  %sum = add i32 %a, %b
  %again = call i1 @more_and_write(i32 %sum)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @speculates_only_what_cannot_fault(
; CHECK: load i32, ptr %safe
; CHECK: loop:
; CHECK: load i32, ptr %p
; CHECK: sdiv
define void @speculates_only_what_cannot_fault(ptr align 4 dereferenceable(4) %safe, ptr %p, i32 %x) {
entry:
  br label %loop
loop:
  %first = call i1 @more_or_exit(i32 0)
  %a = load i32, ptr %safe
  %b = load i32, ptr %p
  %ratio = sdiv i32 %a, %x
  %sum = add i32 %ratio, %b
  %again = call i1 @more(i32 %sum)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @keeps_load_after_loop_that_may_not_end(
; CHECK: outer:
; CHECK: load i32
define void @keeps_load_after_loop_that_may_not_end(ptr %p, i1 %spin) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %spin, label %inner, label %rest
rest:
  %v = load i32, ptr %p
  %again = call i1 @more(i32 %v)
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

; CHECK-LABEL: @sinks_load_used_after_loop(
; CHECK: exit:
; CHECK: load i32
define i32 @sinks_load_used_after_loop(ptr %p) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %v = load i32, ptr %at
  %next = getelementptr i8, ptr %at, i64 4
  %again = call i1 @more(i32 0)
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_before_store(
; CHECK: load i32
; CHECK: store i32
define i32 @keeps_load_before_store(ptr %p) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %v = load i32, ptr %at
  store i32 0, ptr %at
  %next = getelementptr i8, ptr %at, i64 4
  %again = call i1 @more(i32 0)
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %v
}
