; RUN: opt -S -passes='function-attrs,require<points-to>,const-globals' -verify-each %s | FileCheck %s

; CHECK: @read_by_callee = internal constant
; CHECK: @read_through_memory = internal constant
; CHECK: @written_by_callee = internal global
; CHECK: @written_through_memory = internal global
; CHECK: @written_through_slice = internal global
; CHECK: @given_away = internal global
; CHECK: @updated_atomically = internal global
; CHECK: @public = global
@read_by_callee = internal global i32 1
@read_through_memory = internal global i32 2
@written_by_callee = internal global i32 3
@written_through_memory = internal global i32 4
@written_through_slice = internal global i32 5
@given_away = internal global i32 6
@updated_atomically = internal global i32 7
@public = global i32 8
@table = internal global [2 x ptr] [ptr @read_through_memory, ptr @written_through_memory]

declare void @keep(ptr)

define internal i32 @read(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define internal void @write(ptr %p) {
  store i32 0, ptr %p
  ret void
}

define internal void @write_slice({ ptr, i64 } %slice) {
  %p = extractvalue { ptr, i64 } %slice, 0
  store i32 0, ptr %p
  ret void
}

define i32 @f() {
  %a = call i32 @read(ptr @read_by_callee)
  call void @write(ptr @written_by_callee)
  %p = load ptr, ptr @table
  %b = load i32, ptr %p
  %q = load ptr, ptr getelementptr (i8, ptr @table, i64 8)
  store i32 %b, ptr %q
  %slice = insertvalue { ptr, i64 } poison, ptr @written_through_slice, 0
  call void @write_slice({ ptr, i64 } %slice)
  call void @keep(ptr @given_away)
  %old = atomicrmw add ptr @updated_atomically, i32 1 monotonic
  ret i32 %a
}
