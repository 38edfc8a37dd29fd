; If the loop never stores, promotion writes back what it loaded. As an i1, that is not the byte that was there.
; RUN: opt -S -passes=licm %s | FileCheck %s

; CHECK-LABEL: @one_bit(
; CHECK: set:
; CHECK-NEXT: store i1
define i8 @one_bit(i1 %sets, i1 %again) {
entry:
  %slot = alloca i8
  store i8 -2, ptr %slot
  br label %loop
loop:
  br i1 %sets, label %set, label %latch
set:
  store i1 1, ptr %slot
  br label %latch
latch:
  br i1 %again, label %loop, label %done
done:
  %byte = load i8, ptr %slot
  ret i8 %byte
}

; CHECK-LABEL: @whole_byte(
; CHECK: done:
; CHECK-NEXT: store i8
define i8 @whole_byte(i1 %sets, i1 %again) {
entry:
  %slot = alloca i8
  store i8 -2, ptr %slot
  br label %loop
loop:
  br i1 %sets, label %set, label %latch
set:
  store i8 1, ptr %slot
  br label %latch
latch:
  br i1 %again, label %loop, label %done
done:
  %byte = load i8, ptr %slot
  ret i8 %byte
}
