; RUN: opt -disable-output -passes='print<points-to>' %s 2>&1 | FileCheck %s
; RUN: opt -disable-output -aa-pipeline=datalog-aa -passes='print<points-to>' %s 2>&1 | FileCheck %s

@a = internal global i32 0
@b = internal global i32 0
@hidden = internal global i32 0
@leaked = internal global i32 0
@pairs = internal global [2 x [2 x ptr]] [[2 x ptr] [ptr @a, ptr @b], [2 x ptr] [ptr @a, ptr @b]]
@triples = internal global [2 x [3 x ptr]] [[3 x ptr] [ptr @a, ptr @b, ptr @b], [3 x ptr] [ptr @a, ptr @b, ptr @b]]
@interior = internal global ptr getelementptr (i8, ptr @pairs, i64 8)

; CHECK: Escaped: {
; CHECK-NOT: @hidden
; CHECK-SAME: @leaked

; CHECK-LABEL: Function: one_field_of_any_element
; CHECK: %first -> {@a}
; CHECK: %second -> {@b}
; CHECK: %any -> {@a, @b}
define void @one_field_of_any_element(i64 %i) {
  %at.first = getelementptr [2 x ptr], ptr @pairs, i64 %i, i64 0
  %first = load ptr, ptr %at.first
  %at.second = getelementptr [2 x ptr], ptr @pairs, i64 %i, i64 1
  %second = load ptr, ptr %at.second
  %at.any = getelementptr ptr, ptr @pairs, i64 %i
  %any = load ptr, ptr %at.any
  ret void
}

; A product with 24 that wraps can be any multiple of 8.
; CHECK-LABEL: Function: index_may_wrap
; CHECK: %exact -> {@a}
; CHECK: %wrapped -> {@a, @b}
define void @index_may_wrap(i64 %i, i64 %j) {
  %at.exact = getelementptr inbounds [3 x ptr], ptr @triples, i64 %i
  %exact = load ptr, ptr %at.exact
  %at.wrapped = getelementptr [3 x ptr], ptr @triples, i64 %j
  %wrapped = load ptr, ptr %at.wrapped
  ret void
}

; CHECK-LABEL: Function: offset_in_initializer
; CHECK: %field -> {@pairs+8}
; CHECK: %p -> {@b}
define void @offset_in_initializer() {
  %field = load ptr, ptr @interior
  %p = load ptr, ptr %field
  ret void
}

; CHECK-LABEL: Function: far_fields
; CHECK: %near -> {@a}
; CHECK: %beyond -> {@a, @b}
define void @far_fields() {
  %big = alloca [300 x ptr]
  %at.100 = getelementptr ptr, ptr %big, i64 100
  %at.200 = getelementptr ptr, ptr %big, i64 200
  %at.201 = getelementptr ptr, ptr %big, i64 201
  store ptr @a, ptr %at.100
  store ptr @a, ptr %at.200
  store ptr @b, ptr %at.201
  %near = load ptr, ptr %at.100
  %beyond = load ptr, ptr %at.200
  ret void
}

define i64 @only_used_bytes_escape() {
  %first = alloca ptr
  %second = alloca ptr
  store ptr @hidden, ptr %first
  store ptr @leaked, ptr %second
  %unused = load i64, ptr %first
  %used = load i64, ptr %second
  ret i64 %used
}
