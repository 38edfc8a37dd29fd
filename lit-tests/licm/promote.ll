; RUN: opt -S -passes='loop-mssa(licm)' -verify-memoryssa %s | FileCheck %s

@shared = global i32 0
declare i1 @more() nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @read(ptr captures(none))

; CHECK-LABEL: @promotes_certain_store(
; CHECK: %p.promoted = load i32, ptr %p
; CHECK: loop:
; CHECK-NOT: {{load|store}}
; CHECK: exit:
; CHECK-NEXT: store i32 %new, ptr %p
define void @promotes_certain_store(ptr %p) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @promotes_only_loads_if_another_may_read(
; CHECK: loop:
; CHECK-NOT: load i32, ptr %p
; CHECK: store i32 %new, ptr %p
; CHECK: exit:
; CHECK-NEXT: ret void
define void @promotes_only_loads_if_another_may_read(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %p
  %step = load i32, ptr %q
  %new = add i32 %old, %step
  store i32 %new, ptr %p
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @keeps_location_that_another_may_write(
; CHECK: loop:
; CHECK-NEXT: load i32, ptr %p
define void @keeps_location_that_another_may_write(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  store i8 0, ptr %q
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @promotes_conditional_store_to_local(
; CHECK: count:
; CHECK-NOT: {{load|store}}
; CHECK: exit:
; CHECK-NEXT: store i32
define void @promotes_conditional_store_to_local() {
entry:
  %local = alloca i32
  store i32 0, ptr %local
  br label %loop
loop:
  %again = call i1 @more()
  br i1 %again, label %count, label %exit
count:
  %old = load i32, ptr %local
  %new = add i32 %old, 1
  store i32 %new, ptr %local
  br label %loop
exit:
  call void @read(ptr %local)
  ret void
}

; A store at the exit could race with another thread, when the loop itself stored nothing.
; CHECK-LABEL: @keeps_conditional_store_to_global(
; CHECK: count:
; CHECK-NOT: load
; CHECK: store i32 %new, ptr @shared
; CHECK: exit:
; CHECK-NEXT: ret void
define void @keeps_conditional_store_to_global() {
entry:
  br label %loop
loop:
  %again = call i1 @more()
  br i1 %again, label %count, label %exit
count:
  %old = load i32, ptr @shared
  %new = add i32 %old, 1
  store i32 %new, ptr @shared
  br label %loop
exit:
  ret void
}
