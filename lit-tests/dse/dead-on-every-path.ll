; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

declare void @read(ptr captures(none)) nounwind
declare void @may_unwind() memory(none)
declare void @free(ptr)
declare void @fill(ptr captures(none) initializes((0, 4))) nounwind memory(argmem: readwrite)
declare void @scribble(ptr captures(none)) nounwind willreturn memory(argmem: write)

; CHECK-LABEL: @overwritten_on_both_paths(
; CHECK-NOT: store i32 1
; CHECK: ret
define void @overwritten_on_both_paths(ptr %p, i1 %c) {
  store i32 1, ptr %p
  br i1 %c, label %left, label %right
left:
  store i32 2, ptr %p
  br label %join
right:
  store i64 3, ptr %p
  br label %join
join:
  ret void
}

; CHECK-LABEL: @keeps_store_overwritten_on_one_path(
; CHECK-NEXT: store i32 1
define void @keeps_store_overwritten_on_one_path(ptr %p, i1 %c) {
  store i32 1, ptr %p
  br i1 %c, label %left, label %join
left:
  store i32 2, ptr %p
  br label %join
join:
  ret void
}

; CHECK-LABEL: @local_dies_at_return(
; CHECK: store i32 1
; CHECK-NOT: store
; CHECK: ret
define void @local_dies_at_return() {
  %local = alloca i32
  store i32 1, ptr %local
  call void @read(ptr %local)
  store i32 2, ptr %local
  ret void
}

; CHECK-LABEL: @freed(
; CHECK-NEXT: call void @free
define void @freed(ptr %p) {
  %field = getelementptr i8, ptr %p, i64 8
  store i32 1, ptr %field
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_store_when_another_is_freed(
; CHECK-NEXT: store
define void @keeps_store_when_another_is_freed(ptr %p, ptr %q) {
  store i32 1, ptr %p
  call void @free(ptr %q)
  ret void
}

; CHECK-LABEL: @dead_on_unwind(
; CHECK-NEXT: call void @may_unwind
define void @dead_on_unwind(ptr dead_on_unwind %p) {
  store i32 1, ptr %p
  call void @may_unwind()
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @keeps_store_seen_after_unwind(
; CHECK-NEXT: store i32 1
define void @keeps_store_seen_after_unwind(ptr %p) {
  store i32 1, ptr %p
  call void @may_unwind()
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @dead_on_return(
; CHECK-NEXT: ret void
define void @dead_on_return(ptr dead_on_return %p) {
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @initialized_by_callee(
; CHECK-NEXT: call void @fill
define void @initialized_by_callee(ptr %p) {
  store i32 1, ptr %p
  call void @fill(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_store_wider_than_initialized(
; CHECK-NEXT: store
define void @keeps_store_wider_than_initialized(ptr %p) {
  store i64 1, ptr %p
  call void @fill(ptr %p)
  ret void
}

; CHECK-LABEL: @removes_call_that_writes_dead_local(
; CHECK-NEXT: ret void
define void @removes_call_that_writes_dead_local() {
  %local = alloca i32
  call void @scribble(ptr %local)
  ret void
}

; CHECK-LABEL: @keeps_call_that_writes_argument(
; CHECK-NEXT: call
define void @keeps_call_that_writes_argument(ptr %p) {
  call void @scribble(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_volatile_and_atomic(
; CHECK-NEXT: store volatile
; CHECK-NEXT: store atomic
define void @keeps_volatile_and_atomic(ptr %p) {
  store volatile i32 1, ptr %p
  store atomic i32 2, ptr %p release, align 4
  store i32 3, ptr %p
  ret void
}

; The store after the loop overwrites only the last iteration's element.
; CHECK-LABEL: @keeps_stores_of_earlier_iterations(
; CHECK: store i32 1
define void @keeps_stores_of_earlier_iterations(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i32 2, ptr %at
  ret void
}
