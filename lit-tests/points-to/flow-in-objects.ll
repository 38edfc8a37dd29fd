; RUN: opt -disable-output -aa-pipeline=sfs-aa -passes='print<points-to>' %s 2>&1 | FileCheck %s

@a = internal global i32 0
@b = internal global i32 0
declare noalias ptr @malloc(i64)

define internal ptr @block_with_a() {
  %block = call ptr @malloc(i64 8)
  store ptr @a, ptr %block
  store ptr %block, ptr @last
  ret ptr %block
}
@last = internal global ptr null

; CHECK-LABEL: Function: main
; CHECK: %p -> {@a, @b}
define i32 @main() {
  %first = call ptr @block_with_a()
  %second = call ptr @block_with_a()
  store ptr @b, ptr %second
  %p = load ptr, ptr %first
  ret i32 0
}

; CHECK-LABEL: Function: copy_replaces
; CHECK: %p -> {@b}
define void @copy_replaces() {
  %to = alloca [2 x ptr]
  %from = alloca [2 x ptr]
  store ptr @a, ptr %to
  store ptr @b, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 16, i1 false)
  %p = load ptr, ptr %to
  ret void
}

; CHECK-LABEL: Function: partial_copy_adds
; CHECK: %p -> {@a, @b}
define void @partial_copy_adds() {
  %to = alloca [2 x ptr]
  %from = alloca [2 x ptr]
  store ptr @a, ptr %to
  store ptr @b, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  %p = load ptr, ptr %to
  ret void
}

; CHECK-LABEL: Function: overlapping_move_adds
; CHECK: %p -> {@a, @b}
define void @overlapping_move_adds() {
  %array = alloca [3 x ptr]
  %second = getelementptr ptr, ptr %array, i64 1
  %third = getelementptr ptr, ptr %array, i64 2
  store ptr @a, ptr %array
  store ptr @b, ptr %second
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %array, i64 16, i1 false)
  %p = load ptr, ptr %third
  ret void
}

define internal void @writes_b(ptr %cell) {
  store ptr @b, ptr %cell
  ret void
}

define internal void @writes_nothing(ptr %cell) {
  ret void
}

; CHECK-LABEL: Function: rules_out_a_callee
; CHECK: %p -> {@a}
define void @rules_out_a_callee() {
  %cell = alloca ptr
  %handler = alloca ptr
  store ptr @a, ptr %cell
  store ptr @writes_b, ptr %handler
  store ptr @writes_nothing, ptr %handler
  %callee = load ptr, ptr %handler
  call void %callee(ptr %cell)
  %p = load ptr, ptr %cell
  ret void
}

; CHECK-LABEL: Function: keeps_both_callees
; CHECK: %p -> {@a, @b}
define void @keeps_both_callees(i1 %c) {
  %cell = alloca ptr
  store ptr @a, ptr %cell
  %callee = select i1 %c, ptr @writes_b, ptr @writes_nothing
  call void %callee(ptr %cell)
  %p = load ptr, ptr %cell
  ret void
}
