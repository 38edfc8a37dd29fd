; RUN: opt -S -passes='early-cse<memssa>' -verify-memoryssa %s | FileCheck --check-prefixes=CHECK,MEMSSA %s
; RUN: opt -S -passes=early-cse -verify-memoryssa %s | FileCheck --check-prefixes=CHECK,PLAIN %s

declare void @use(i32, i32)

; CHECK-LABEL: @looks_past_other_store_with_memssa(
; MEMSSA: call void @use(i32 %a, i32 %a)
; PLAIN: call void @use(i32 %a, i32 %b)
define void @looks_past_other_store_with_memssa(ptr noalias %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 0, ptr %q
  %b = load i32, ptr %p
  call void @use(i32 %a, i32 %b)
  ret void
}

; CHECK-LABEL: @keeps_load_after_may_alias_store(
; CHECK: call void @use(i32 %a, i32 %b)
define void @keeps_load_after_may_alias_store(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 0, ptr %q
  %b = load i32, ptr %p
  call void @use(i32 %a, i32 %b)
  ret void
}

; CHECK-LABEL: @removes_write_back(
; CHECK-NOT: store
; CHECK: ret
define void @removes_write_back(ptr %p) {
  %a = load i32, ptr %p
  store i32 %a, ptr %p
  ret void
}

; CHECK-LABEL: @keeps_write_back_after_store(
; CHECK: store i32 %a, ptr %p
define void @keeps_write_back_after_store(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 0, ptr %q
  store i32 %a, ptr %p
  ret void
}

; CHECK-LABEL: @removes_store_overwritten_at_once(
; CHECK-NEXT: store i32 2
define void @removes_store_overwritten_at_once(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @keeps_store_that_may_be_read(
; CHECK-NEXT: store i32 1
define i32 @keeps_store_that_may_be_read(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i32, ptr %q
  store i32 2, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_value_of_sibling_block(
; CHECK: call void @use(i32 %b, i32 0)
define void @keeps_value_of_sibling_block(i32 %x, i1 %c) {
  br i1 %c, label %left, label %right
left:
  %a = mul i32 %x, %x
  call void @use(i32 %a, i32 0)
  ret void
right:
  %b = mul i32 %x, %x
  call void @use(i32 %b, i32 0)
  ret void
}
