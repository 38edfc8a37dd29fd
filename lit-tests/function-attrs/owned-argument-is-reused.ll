; Coalescing makes @bump write the argument that it only read when it was summarized.
; RUN: opt -S -passes='function-attrs,function(memcpyopt,dse)' %s | FileCheck %s

; CHECK-LABEL: @bump(
; CHECK-NOT: @llvm.memcpy
; CHECK: getelementptr i32, ptr %a, i64 %i
define i32 @bump(ptr noalias writable dead_on_return dereferenceable(16) align 4 %a, i64 %i, i64 %j) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %a, i64 16, i1 false)
  %p = getelementptr i32, ptr %copy, i64 %i
  store i32 9, ptr %p
  %q = getelementptr i32, ptr %copy, i64 %j
  %v = load i32, ptr %q
  ret i32 %v
}

define i32 @peek(ptr noalias dereferenceable(16) align 4 %a) {
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @refills_owned_argument(
; CHECK-COUNT-2: store i32 5
define i32 @refills_owned_argument(ptr %a) {
  store i32 5, ptr %a
  call i32 @bump(ptr %a, i64 0, i64 1)
  store i32 5, ptr %a
  %v = call i32 @bump(ptr %a, i64 1, i64 0)
  ret i32 %v
}

; CHECK-LABEL: @fills_borrowed_argument_once(
; CHECK: store i32 5
; CHECK-NOT: store i32 5
define i32 @fills_borrowed_argument_once(ptr %a) {
  store i32 5, ptr %a
  call i32 @peek(ptr %a)
  store i32 5, ptr %a
  %v = call i32 @peek(ptr %a)
  ret i32 %v
}
