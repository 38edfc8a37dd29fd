; %bounded is poison if %p is outside its object, which does no harm as long as the store does not run.
; RUN: opt -S -passes=licm %s | FileCheck %s

; CHECK-LABEL: @two_spellings(
; CHECK: [[REBUILT:%bounded\..*]] = getelementptr [4 x i8], ptr %p, i64 %i
; CHECK-NEXT: load i32, ptr [[REBUILT]]
; CHECK: loop:
; CHECK-NOT: load
define i32 @two_spellings(ptr %p, i64 %i, i1 %sets, i1 %again) {
entry:
  %plain = getelementptr i32, ptr %p, i64 %i
  %bounded = getelementptr inbounds i32, ptr %p, i64 %i
  br label %loop
loop:
  %value = load i32, ptr %plain
  %next = add i32 %value, 1
  br i1 %sets, label %set, label %latch
set:
  store i32 %next, ptr %bounded
  br label %latch
latch:
  br i1 %again, label %loop, label %done
done:
  ret i32 %value
}
