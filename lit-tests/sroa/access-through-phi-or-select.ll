; RUN: opt -S -passes=sroa %s | FileCheck %s
; RUN: opt -S -passes='sroa<preserve-cfg>' %s | FileCheck --check-prefix=SAME-CFG %s

declare void @use(ptr)

; CHECK-LABEL: @loads_both_locals(
; CHECK-NEXT: %v.sroa.speculated = select i1 %c, i32 1, i32 2
define i32 @loads_both_locals(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @branches_around_a_load_that_may_fault(
; CHECK-NOT: {{alloca|load}}
; CHECK: br i1 %c, label %entry.then, label %entry.else
; CHECK: entry.else:
; CHECK-NEXT: load i32, ptr %other
; SAME-CFG-LABEL: @branches_around_a_load_that_may_fault(
; SAME-CFG: load i32, ptr %p
define i32 @branches_around_a_load_that_may_fault(i1 noundef %c, ptr %other) {
entry:
  %a = alloca i32
  store i32 1, ptr %a
  %p = select i1 %c, ptr %a, ptr %other
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @loads_in_the_predecessors(
; CHECK: then:
; CHECK-NEXT: [[OTHER:%.*]] = load i32, ptr %other
; CHECK: phi i32 [ 1, %entry ], [ [[OTHER]], %then ]
define i32 @loads_in_the_predecessors(i1 %c, ptr %other) {
entry:
  %a = alloca i32
  store i32 1, ptr %a
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi ptr [ %a, %entry ], [ %other, %then ]
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_a_load_below_a_write(
; CHECK: store i32 5, ptr %other
; CHECK: load i32, ptr %p
define i32 @keeps_a_load_below_a_write(i1 %c, ptr %other) {
entry:
  %a = alloca i32
  store i32 1, ptr %a
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi ptr [ %a, %entry ], [ %other, %then ]
  store i32 5, ptr %other
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @stores_to_the_chosen_local(
; CHECK-NOT: {{alloca|load|store}}
; CHECK: ret i32
define i32 @stores_to_the_chosen_local(i1 %c, i32 %x) {
entry:
  %a = alloca i32
  %b = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi ptr [ %a, %entry ], [ %b, %then ]
  store i32 %x, ptr %p
  %v = load i32, ptr %a
  %w = load i32, ptr %b
  %difference = sub i32 %v, %w
  ret i32 %difference
}

; CHECK-LABEL: @keeps_a_local_whose_choice_escapes(
; CHECK: load i32, ptr %a
define i32 @keeps_a_local_whose_choice_escapes(i1 %c, ptr %other) {
  %a = alloca i32
  store i32 1, ptr %a
  %p = select i1 %c, ptr %a, ptr %other
  call void @use(ptr %p)
  %v = load i32, ptr %a
  ret i32 %v
}
