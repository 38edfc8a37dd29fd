; The sets are older than the merging of two slots. In them "outside" stands for %guest, but not for %host.
; RUN: opt -S -passes='require<points-to>,function(memcpyopt,gvn)' %s | FileCheck %s

declare void @borrow(ptr captures(none))

; CHECK-LABEL: @merges_if_set_names_the_slot(
; CHECK-NOT: @llvm.memcpy
; CHECK: ret i32 %v
define i32 @merges_if_set_names_the_slot(i1 %c, i64 %i) {
  %host = alloca [4 x i32]
  %guest = alloca [4 x i32]
  %other = alloca i32
  %element = getelementptr i32, ptr %host, i64 %i
  store i32 1, ptr %element
  call void @llvm.memcpy.p0.p0.i64(ptr %guest, ptr %host, i64 16, i1 false)
  call void @borrow(ptr %guest)
  store i32 2, ptr %guest
  %p = select i1 %c, ptr %guest, ptr %other
  store i32 3, ptr %p
  %v = load i32, ptr %guest
  ret i32 %v
}

; CHECK-LABEL: @sees_store_through_pointer_that_may_be_outside(
; CHECK: ret i32 %v
define i32 @sees_store_through_pointer_that_may_be_outside(i1 %c, i64 %i, ptr %other) {
  %host = alloca [4 x i32]
  %guest = alloca [4 x i32]
  %element = getelementptr i32, ptr %host, i64 %i
  store i32 1, ptr %element
  call void @llvm.memcpy.p0.p0.i64(ptr %guest, ptr %host, i64 16, i1 false)
  call void @borrow(ptr %guest)
  store i32 2, ptr %guest
  %p = select i1 %c, ptr %guest, ptr %other
  store i32 3, ptr %p
  %v = load i32, ptr %guest
  ret i32 %v
}
