; RUN: opt -S -passes=instsimplify %s | FileCheck %s

@absent = extern_weak global i8
@present = global i8 0

; CHECK-LABEL: @unpacks_a_field(
; CHECK: ret i32 %y{{$}}
define i32 @unpacks_a_field(i32 %x, i32 %y) {
  %low = zext i32 %x to i64
  %wide = zext i32 %y to i64
  %high = shl i64 %wide, 32
  %both = or i64 %high, %low
  %top = lshr i64 %both, 32
  %r = trunc i64 %top to i32
  ret i32 %r
}

; CHECK-LABEL: @keeps_fields_that_overlap(
; CHECK: ret i32 %r{{$}}
define i32 @keeps_fields_that_overlap(i32 %x, i32 %y) {
  %low = zext i32 %x to i64
  %wide = zext i32 %y to i64
  %high = shl i64 %wide, 16
  %both = or i64 %high, %low
  %top = lshr i64 %both, 16
  %r = trunc i64 %top to i32
  ret i32 %r
}

; CHECK-LABEL: @undoes_inttoptr(
; CHECK: ret i64 %x{{$}}
define i64 @undoes_inttoptr(i64 %x) {
  %p = inttoptr i64 %x to ptr
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}

; CHECK-LABEL: @keeps_a_round_trip_that_changes_provenance(
; CHECK: ret ptr %r{{$}}
define ptr @keeps_a_round_trip_that_changes_provenance(ptr %p) {
  %x = ptrtoint ptr %p to i64
  %r = inttoptr i64 %x to ptr
  ret ptr %r
}

; CHECK-LABEL: @chooses_between_equal_integers(
; CHECK: ret i8 %b{{$}}
define i8 @chooses_between_equal_integers(i8 %a, i8 %b) {
  %c = icmp eq i8 %a, %b
  %r = select i1 %c, i8 %a, i8 %b
  ret i8 %r
}

; CHECK-LABEL: @keeps_a_choice_between_equal_pointers(
; CHECK: ret ptr %r{{$}}
define ptr @keeps_a_choice_between_equal_pointers(ptr %a, ptr %b) {
  %c = icmp eq ptr %a, %b
  %r = select i1 %c, ptr %a, ptr %b
  ret ptr %r
}

; CHECK-LABEL: @takes_undef_for_a_defined_value(
; CHECK: ret i8 %x{{$}}
define i8 @takes_undef_for_a_defined_value(i1 %c, i8 noundef %x) {
  %r = select i1 %c, i8 %x, i8 undef
  ret i8 %r
}

; CHECK-LABEL: @keeps_undef_from_becoming_poison(
; CHECK: ret i8 %r{{$}}
define i8 @keeps_undef_from_becoming_poison(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 undef
  ret i8 %r
}

; CHECK-LABEL: @knows_a_global_is_not_null(
; CHECK: ret i1 false{{$}}
define i1 @knows_a_global_is_not_null() {
  %r = icmp eq ptr @present, null
  ret i1 %r
}

; CHECK-LABEL: @keeps_a_test_of_a_weak_global(
; CHECK: ret i1 %r{{$}}
define i1 @keeps_a_test_of_a_weak_global() {
  %r = icmp eq ptr @absent, null
  ret i1 %r
}

; CHECK-LABEL: @decides_by_known_bits(
; CHECK: ret i1 true{{$}}
define i1 @decides_by_known_bits(i8 %x) {
  %low = and i8 %x, 15
  %r = icmp slt i8 %low, 16
  ret i1 %r
}

; CHECK-LABEL: @keeps_a_test_that_bits_leave_open(
; CHECK: ret i1 %r{{$}}
define i1 @keeps_a_test_that_bits_leave_open(i8 %x) {
  %low = and i8 %x, 15
  %r = icmp slt i8 %low, 15
  ret i1 %r
}
