; RUN: opt -S -passes=globalopt -verify-each %s | FileCheck %s

; CHECK: @unchanged = internal constant
; CHECK: @lent = internal global
; CHECK: @changed = internal global
; CHECK-NOT: store {{.*}} @unread
; CHECK: store i32 %x, ptr @changed
@unchanged = internal global i32 1
@lent = internal global i32 1
@changed = internal global i32 1
@unread = internal global i32 1
declare void @borrow(ptr)

define void @f(i32 %x) {
  %a = load i32, ptr @unchanged
  %b = load i32, ptr @changed
  call void @borrow(ptr @lent)
  store i32 %x, ptr @unread
  store i32 %x, ptr @changed
  ret void
}
