; RUN: sed 's/^target datalayout = "e"/target datalayout = "E"/' %s | opt -S -passes=gvn | FileCheck %s --check-prefix=BIG
; RUN: opt -S -passes='gvn' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='gvn<no-assemble>' %s | FileCheck %s --check-prefix=OFF

target datalayout = "e"

; CHECK-LABEL: @joins_two_stores(
; CHECK: ret i16 513
; BIG: ret i16 258
; OFF-LABEL: @joins_two_stores(
; OFF: load i16
define i16 @joins_two_stores(ptr %p) {
  store i8 1, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %second
  %v = load i16, ptr %p
  ret i16 %v
}

; CHECK-LABEL: @loads_across_gap(
; CHECK: load i16
; OFF-LABEL: @loads_across_gap(
define i16 @loads_across_gap(ptr %p) {
  store i8 1, ptr %p
  %second = getelementptr i8, ptr %p, i64 2
  store i8 2, ptr %second
  %v = load i16, ptr %p
  ret i16 %v
}
