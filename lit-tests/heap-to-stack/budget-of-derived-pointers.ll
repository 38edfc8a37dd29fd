; RUN: opt -S -passes=heap-to-stack -memssa-check-limit=1 %s | FileCheck %s

declare noalias ptr @malloc(i64)

; Each unit of the budget pays for following 16 pointers into the block.
; CHECK-LABEL: @moves_within_budget(
; CHECK-NEXT: alloca
define void @moves_within_budget() {
  %p = call ptr @malloc(i64 32)
  %at0 = getelementptr i8, ptr %p, i64 0
  %at1 = getelementptr i8, ptr %p, i64 1
  %at2 = getelementptr i8, ptr %p, i64 2
  %at3 = getelementptr i8, ptr %p, i64 3
  %at4 = getelementptr i8, ptr %p, i64 4
  %at5 = getelementptr i8, ptr %p, i64 5
  %at6 = getelementptr i8, ptr %p, i64 6
  %at7 = getelementptr i8, ptr %p, i64 7
  %at8 = getelementptr i8, ptr %p, i64 8
  %at9 = getelementptr i8, ptr %p, i64 9
  %at10 = getelementptr i8, ptr %p, i64 10
  %at11 = getelementptr i8, ptr %p, i64 11
  %at12 = getelementptr i8, ptr %p, i64 12
  %at13 = getelementptr i8, ptr %p, i64 13
  %at14 = getelementptr i8, ptr %p, i64 14
  %at15 = getelementptr i8, ptr %p, i64 15
  ret void
}

; With one more, the block stays.
; CHECK-LABEL: @keeps_beyond_budget(
; CHECK-NEXT: %p = call
define void @keeps_beyond_budget() {
  %p = call ptr @malloc(i64 32)
  %at0 = getelementptr i8, ptr %p, i64 0
  %at1 = getelementptr i8, ptr %p, i64 1
  %at2 = getelementptr i8, ptr %p, i64 2
  %at3 = getelementptr i8, ptr %p, i64 3
  %at4 = getelementptr i8, ptr %p, i64 4
  %at5 = getelementptr i8, ptr %p, i64 5
  %at6 = getelementptr i8, ptr %p, i64 6
  %at7 = getelementptr i8, ptr %p, i64 7
  %at8 = getelementptr i8, ptr %p, i64 8
  %at9 = getelementptr i8, ptr %p, i64 9
  %at10 = getelementptr i8, ptr %p, i64 10
  %at11 = getelementptr i8, ptr %p, i64 11
  %at12 = getelementptr i8, ptr %p, i64 12
  %at13 = getelementptr i8, ptr %p, i64 13
  %at14 = getelementptr i8, ptr %p, i64 14
  %at15 = getelementptr i8, ptr %p, i64 15
  %at16 = getelementptr i8, ptr %p, i64 16
  ret void
}
