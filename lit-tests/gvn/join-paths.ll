; RUN: opt -S -passes=gvn -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='gvn<no-load-pre>' %s | FileCheck --check-prefix=NO-PRE %s
; NO-PRE-NOT: .pre

declare void @clobber()
declare void @may_exit() memory(none)

; CHECK-LABEL: @joins_two_stores(
; CHECK: %v = phi i32 {{\[ [12], %(left|right) \], \[ [12], %(left|right) \]}}
define i32 @joins_two_stores(ptr %p, i1 %c) {
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  store i32 2, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @translates_address_through_phi(
; CHECK-NOT: load
; CHECK: ret
define i32 @translates_address_through_phi(ptr %p, ptr %q, i1 %c) {
  br i1 %c, label %left, label %right
left:
  %p.field = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p.field
  br label %join
right:
  %q.field = getelementptr i32, ptr %q, i64 1
  store i32 2, ptr %q.field
  br label %join
join:
  %base = phi ptr [ %p, %left ], [ %q, %right ]
  %field = getelementptr i8, ptr %base, i64 4
  %v = load i32, ptr %field
  ret i32 %v
}

; CHECK-LABEL: @loads_on_the_path_that_lacks_it(
; CHECK: call void @clobber()
; CHECK-NEXT: %v.pre = load i32, ptr %p
; CHECK: %v = phi i32
define i32 @loads_on_the_path_that_lacks_it(ptr %p, i1 %c) {
  store i32 1, ptr %p
  br i1 %c, label %cold, label %join
cold:
  call void @clobber()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @splits_critical_edge(
; CHECK: entry.join_crit_edge:
; CHECK-NEXT: %v.pre = load i32, ptr %p
define i32 @splits_critical_edge(ptr %p, i1 %c) {
entry:
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_behind_call_that_may_exit(
; CHECK: call void @may_exit()
; CHECK-NEXT: %v = load
define i32 @keeps_load_behind_call_that_may_exit(ptr %p, i1 %c) {
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  br label %join
join:
  call void @may_exit()
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_behind_branch(
; CHECK: read:
; CHECK-NEXT: %v = load
define i32 @keeps_load_behind_branch(ptr %p, i1 %c, i1 %valid) {
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  br label %join
join:
  br i1 %valid, label %read, label %skip
read:
  %v = load i32, ptr %p
  ret i32 %v
skip:
  ret i32 0
}

; CHECK-LABEL: @keeps_load_under_sanitizer(
; CHECK: %v = load
define i32 @keeps_load_under_sanitizer(ptr %p, i1 %c) sanitize_address {
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}
