; RUN: opt -S -passes='dse<sink-stores>' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='dse<no-sink-stores>' %s | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: @sinks_store(
; CHECK-NOT: store i32 1
; CHECK: needs:
; CHECK-NEXT: store i32 1
; OFF-LABEL: @sinks_store(
; OFF-NEXT: entry:
; OFF-NEXT: store i32 1
define i32 @sinks_store(ptr noalias %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  %v = load i32, ptr %q
  br i1 %c, label %overwrites, label %needs
overwrites:
  store i32 2, ptr %p
  ret i32 %v
needs:
  ret i32 %v
}

; CHECK-LABEL: @keeps_store_before_possible_reader(
; CHECK-NEXT: entry:
; CHECK-NEXT: store i32 1
; OFF-LABEL: @keeps_store_before_possible_reader(
define i32 @keeps_store_before_possible_reader(ptr %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  %v = load i32, ptr %q
  br i1 %c, label %overwrites, label %needs
overwrites:
  store i32 2, ptr %p
  ret i32 %v
needs:
  ret i32 %v
}
