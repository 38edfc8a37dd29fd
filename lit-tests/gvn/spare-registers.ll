; RUN: opt -S -passes='gvn<spare-registers>' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='gvn<no-spare-registers>' %s | FileCheck %s --check-prefix=OFF

declare void @work() memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @splits_edge_for_short_lived_value(
; CHECK: join:
; CHECK-NEXT: phi i32
define i32 @splits_edge_for_short_lived_value(ptr %p, i1 %c) {
entry:
  br i1 %c, label %known, label %join
known:
  store i32 1, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @reloads_value_that_would_cross_call(
; CHECK: join:
; CHECK-NEXT: load i32
; OFF-LABEL: @reloads_value_that_would_cross_call(
; OFF: join:
; OFF-NEXT: phi i32
define i32 @reloads_value_that_would_cross_call(ptr %p, i1 %c) {
entry:
  br i1 %c, label %known, label %join
known:
  store i32 1, ptr %p
  call void @work()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_update_in_place(
; CHECK: join:
; CHECK-NEXT: load i32
; OFF-LABEL: @keeps_update_in_place(
; OFF: join:
; OFF-NEXT: phi i32
define void @keeps_update_in_place(ptr %p, i1 %c) {
entry:
  br i1 %c, label %known, label %join
known:
  store i32 1, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  %next = add i32 %v, 1
  store i32 %next, ptr %p
  ret void
}
