; RUN: opt -S -passes=const-tables %s | FileCheck %s

; CHECK: @__table.moves_constants.0 = private unnamed_addr constant [2 x i32] [i32 3, i32 5], align 4

declare void @reads(ptr readonly captures(none))
declare void @compares(ptr readonly captures(address))
declare void @writes(ptr captures(none))

; CHECK-LABEL: define i32 @moves_constants(
; CHECK-NOT: store
; CHECK: getelementptr i32, ptr @__table.moves_constants.0
define i32 @moves_constants(i64 %i) {
  %table = alloca [2 x i32], align 4
  store i32 3, ptr %table
  %second = getelementptr i8, ptr %table, i64 4
  store i32 5, ptr %second
  %p = getelementptr i32, ptr %table, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @keeps_variable_element(
; CHECK: getelementptr i32, ptr %table, i64 %i
define i32 @keeps_variable_element(i64 %i, i32 %x) {
  %table = alloca [2 x i32], align 4
  store i32 3, ptr %table
  %second = getelementptr i8, ptr %table, i64 4
  store i32 %x, ptr %second
  %p = getelementptr i32, ptr %table, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @keeps_element_written_twice(
; CHECK: getelementptr i32, ptr %table, i64 %i
define i32 @keeps_element_written_twice(i64 %i) {
  %table = alloca [2 x i32], align 4
  store i32 3, ptr %table
  %second = getelementptr i8, ptr %table, i64 4
  store i32 5, ptr %second
  %p = getelementptr i32, ptr %table, i64 %i
  %v = load i32, ptr %p
  store i32 4, ptr %table
  ret i32 %v
}

; CHECK-LABEL: define i32 @lends_to_reader(
; CHECK-NOT: store
; CHECK: getelementptr i32, ptr @__table.lends_to_reader.0
define i32 @lends_to_reader(i64 %i) {
  %table = alloca [2 x i32], align 4
  store i32 3, ptr %table
  %second = getelementptr i8, ptr %table, i64 4
  store i32 5, ptr %second
  call void @reads(ptr %table)
  %p = getelementptr i32, ptr %table, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @keeps_table_whose_address_is_seen(
; CHECK: getelementptr i32, ptr %table, i64 %i
define i32 @keeps_table_whose_address_is_seen(i64 %i) {
  %table = alloca [2 x i32], align 4
  store i32 3, ptr %table
  %second = getelementptr i8, ptr %table, i64 4
  store i32 5, ptr %second
  call void @compares(ptr %table)
  %p = getelementptr i32, ptr %table, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @keeps_table_that_callee_writes(
; CHECK: getelementptr i32, ptr %table, i64 %i
define i32 @keeps_table_that_callee_writes(i64 %i) {
  %table = alloca [2 x i32], align 4
  store i32 3, ptr %table
  %second = getelementptr i8, ptr %table, i64 4
  store i32 5, ptr %second
  call void @writes(ptr %table)
  %p = getelementptr i32, ptr %table, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}
