; RUN: opt -S -passes='require<globals-aa>,function(gvn)' %s | FileCheck %s
; RUN: opt -S -passes=gvn %s | FileCheck %s --check-prefix=OFF

; OFF-NOT: ret i32 1

@hidden = internal global i32 0
@taken = internal global i32 0
@address = global ptr @taken

declare void @outside()

define void @touch_hidden() {
  store i32 2, ptr @hidden
  ret void
}

define void @touch_taken() {
  store i32 2, ptr @taken
  ret void
}

; CHECK-LABEL: @forwards_past_unknown_pointer(
; CHECK: ret i32 1
define i32 @forwards_past_unknown_pointer(ptr %p) {
  store i32 1, ptr @hidden
  store i32 2, ptr %p
  %v = load i32, ptr @hidden
  ret i32 %v
}

; CHECK-LABEL: @reloads_global_whose_address_is_taken(
; CHECK: ret i32 %v
define i32 @reloads_global_whose_address_is_taken(ptr %p) {
  store i32 1, ptr @taken
  store i32 2, ptr %p
  %v = load i32, ptr @taken
  ret i32 %v
}

; CHECK-LABEL: @forwards_past_callee_that_leaves_it(
; CHECK: ret i32 1
define i32 @forwards_past_callee_that_leaves_it() {
  store i32 1, ptr @hidden
  call void @touch_taken()
  %v = load i32, ptr @hidden
  ret i32 %v
}

; CHECK-LABEL: @reloads_after_callee_that_writes_it(
; CHECK: ret i32 %v
define i32 @reloads_after_callee_that_writes_it() {
  store i32 1, ptr @hidden
  call void @touch_hidden()
  %v = load i32, ptr @hidden
  ret i32 %v
}

; CHECK-LABEL: @reloads_after_call_that_may_call_back(
; CHECK: ret i32 %v
define i32 @reloads_after_call_that_may_call_back() {
  store i32 1, ptr @hidden
  call void @outside()
  %v = load i32, ptr @hidden
  ret i32 %v
}
