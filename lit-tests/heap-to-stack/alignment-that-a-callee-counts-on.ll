; Under -fnew-alignment=32 only the callee's access tells what `operator new` gives.
; RUN: opt -S -passes=function-attrs,heap-to-stack %s | FileCheck %s

declare noalias ptr @_Znwm(i64)
define void @clear(ptr %p) {
  store <8 x i32> zeroinitializer, ptr %p, align 32
  ret void
}
; CHECK-LABEL: @lent(
; CHECK: alloca [32 x i8], align 32
define void @lent() {
  %p = call ptr @_Znwm(i64 32)
  call void @clear(ptr %p)
  ret void
}
; CHECK-LABEL: @kept(
; CHECK: alloca [32 x i8], align 16
define void @kept() {
  %p = call ptr @_Znwm(i64 32)
  store i32 0, ptr %p
  ret void
}
