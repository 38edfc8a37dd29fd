; A byte under `initializes` reads as poison until it is written, so a write of undef is no no-op there.
; RUN: opt -S -passes=dse %s | FileCheck %s

; CHECK-LABEL: @keeps_store(
; CHECK-NEXT: store i8 undef
define i32 @keeps_store(ptr initializes((0, 1)) %p) {
  store i8 undef, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @drops_store(
; CHECK-NEXT: load i32
define i32 @drops_store(ptr %p) {
  store i8 undef, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}

; Without the store, the return would put undef over what the callee writes through another pointer.
; CHECK-LABEL: @keeps_store_before_other_writer(
; CHECK-NEXT: store i8 undef
define void @keeps_store_before_other_writer(ptr writeonly initializes((0, 1)) %p) {
  store i8 undef, ptr %p
  call void @other_writer()
  ret void
}

; CHECK-LABEL: @drops_store_to_exclusive_argument(
; CHECK-NEXT: call void @other_writer
define void @drops_store_to_exclusive_argument(ptr noalias writeonly initializes((0, 1)) %p) {
  store i8 undef, ptr %p
  call void @other_writer()
  ret void
}

declare void @other_writer()
