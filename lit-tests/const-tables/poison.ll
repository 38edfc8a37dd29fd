; A read that the store does not reach sees `undef`, and `and` makes 0 of that. Of `poison` it makes `poison`.
; RUN: opt -S -passes=const-tables %s | FileCheck %s

; CHECK-LABEL: define i8 @moves_undef(
; CHECK: getelementptr i8, ptr @__table
define i8 @moves_undef(i64 %i, i1 %fills) {
  %table = alloca [2 x i8]
  br i1 %fills, label %fill, label %read
fill:
  store [2 x i8] [i8 3, i8 undef], ptr %table
  br label %read
read:
  %p = getelementptr i8, ptr %table, i64 %i
  %v = load i8, ptr %p
  %cleared = and i8 %v, 0
  ret i8 %cleared
}

; CHECK-LABEL: define i8 @keeps_poison(
; CHECK: getelementptr i8, ptr %table
define i8 @keeps_poison(i64 %i, i1 %fills) {
  %table = alloca [2 x i8]
  br i1 %fills, label %fill, label %read
fill:
  store [2 x i8] [i8 3, i8 poison], ptr %table
  br label %read
read:
  %p = getelementptr i8, ptr %table, i64 %i
  %v = load i8, ptr %p
  %cleared = and i8 %v, 0
  ret i8 %cleared
}
