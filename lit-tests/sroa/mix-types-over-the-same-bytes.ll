; RUN: opt -S -passes=sroa %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"

; CHECK-LABEL: @reads_a_float_as_bits(
; CHECK-NEXT: [[BITS:%.*]] = bitcast float %x to i32
; CHECK-NEXT: ret i32 [[BITS]]
define i32 @reads_a_float_as_bits(float %x) {
  %a = alloca float
  store float %x, ptr %a
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @splits_an_integer_that_carries_two_fields(
; CHECK-NEXT: [[HIGH:%.*]] = lshr i64 %x, 32
; CHECK-NEXT: [[FIELD:%.*]] = trunc i64 [[HIGH]] to i32
; CHECK-NEXT: ret i32 [[FIELD]]
define i32 @splits_an_integer_that_carries_two_fields(i64 %x) {
  %a = alloca { i32, i32 }
  store i64 %x, ptr %a
  %second = getelementptr i8, ptr %a, i64 4
  %v = load i32, ptr %second
  ret i32 %v
}

; CHECK-LABEL: @writes_one_lane(
; CHECK-NEXT: [[NEW:%.*]] = insertelement <4 x float> %v, float %x, i32 2
; CHECK-NEXT: ret <4 x float> [[NEW]]
define <4 x float> @writes_one_lane(<4 x float> %v, float %x) {
  %a = alloca <4 x float>
  store <4 x float> %v, ptr %a
  %lane = getelementptr float, ptr %a, i64 2
  store float %x, ptr %lane
  %new = load <4 x float>, ptr %a
  ret <4 x float> %new
}

; If %x is poison, the bytes beside it are still not.
; CHECK-LABEL: @keeps_poison_from_spreading(
; CHECK-NEXT: freeze i16 %x
define i32 @keeps_poison_from_spreading(double noundef %d, i16 %x, ptr %out) {
  %a = alloca double
  store double %d, ptr %a
  store i16 %x, ptr %a
  %whole = load double, ptr %a
  store double %whole, ptr %out
  %high = getelementptr i8, ptr %a, i64 4
  %v = load i32, ptr %high
  ret i32 %v
}
