; A pointer passed after the `...` is argument memory, though no parameter names it.
; RUN: opt -S -passes='function-attrs,function(gvn)' %s | FileCheck %s

declare void @llvm.va_start.p0(ptr)
declare void @write_all(i32, ...) memory(argmem: write)

define void @set(i32 %n, ...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %area = load ptr, ptr %list
  %p = load ptr, ptr %area
  store i32 %n, ptr %p
  ret void
}

define i32 @ignore(i32 %n, ...) {
  ret i32 %n
}

define void @thunk(i32 %n, ...) {
  musttail call void (i32, ...) @write_all(i32 %n, ...)
  ret void
}

; CHECK-LABEL: @forwards_past_callee_that_ignores_them(
; CHECK: ret i32 1
define i32 @forwards_past_callee_that_ignores_them() {
  %x = alloca i32
  store i32 1, ptr %x
  call i32 (i32, ...) @ignore(i32 7, ptr %x)
  %v = load i32, ptr %x
  ret i32 %v
}

; CHECK-LABEL: @reloads_after_writer(
; CHECK: ret i32 %v
define i32 @reloads_after_writer() {
  %x = alloca i32
  store i32 1, ptr %x
  call void (i32, ...) @set(i32 7, ptr %x)
  %v = load i32, ptr %x
  ret i32 %v
}

; CHECK-LABEL: @reloads_after_thunk(
; CHECK: ret i32 %v
define i32 @reloads_after_thunk() {
  %x = alloca i32
  store i32 1, ptr %x
  call void (i32, ...) @thunk(i32 7, ptr %x)
  %v = load i32, ptr %x
  ret i32 %v
}
