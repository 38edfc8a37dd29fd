; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

; A store of zeros does not zero its padding, or its lanes that are undef.

declare void @read(ptr) memory(argmem: read)

; CHECK-LABEL: @between_fields(
; CHECK: store i8 0, ptr %second
define void @between_fields(ptr %p) {
  store { i8, i32 } zeroinitializer, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %second
  ret void
}

; CHECK-LABEL: @between_elements(
; CHECK: store i8 0, ptr %gap
define void @between_elements(ptr %p) {
  store [2 x i24] zeroinitializer, ptr %p
  %gap = getelementptr i8, ptr %p, i64 3
  store i8 0, ptr %gap
  ret void
}

; CHECK-LABEL: @undefined_lane(
; CHECK: store i8 0, ptr %second
define void @undefined_lane(ptr %p) {
  store <2 x i8> <i8 0, i8 undef>, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %second
  ret void
}

; CHECK-LABEL: @above_one_bit(
; CHECK: store i8 0, ptr %p
define void @above_one_bit(ptr %p) {
  store i1 false, ptr %p
  call void @read(ptr %p)
  store i8 0, ptr %p
  ret void
}

; CHECK-LABEL: @no_padding(
; CHECK-NOT: store i8
define void @no_padding(ptr %p) {
  store { [2 x i16], i32 } zeroinitializer, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %second
  ret void
}
