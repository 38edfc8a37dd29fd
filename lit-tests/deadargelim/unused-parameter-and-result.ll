; RUN: opt -S -passes=deadargelim -verify-each %s | FileCheck %s

@table = global ptr @address_is_taken

; CHECK: define internal void @only_called(ptr %p)
; CHECK: define internal i32 @address_is_taken(i32 %unused, ptr %p)
define internal i32 @only_called(i32 %unused, ptr %p) {
  store i32 1, ptr %p
  call i32 @only_called(i32 %unused, ptr %p)
  ret i32 0
}
define internal i32 @address_is_taken(i32 %unused, ptr %p) {
  store i32 1, ptr %p
  call i32 @address_is_taken(i32 %unused, ptr %p)
  ret i32 0
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @only_called(ptr nonnull %p)
define void @caller(ptr %p) {
  call i32 @only_called(i32 1, ptr nonnull %p)
  call i32 @address_is_taken(i32 1, ptr %p)
  ret void
}
