; RUN: opt -S -passes=dse,dce,dse %s | FileCheck %s
; RUN: opt -S -passes=dse %s | FileCheck %s --check-prefix=ONCE

declare void @unknown()

; A slot is private again once the instruction that let it escape has been removed.
; CHECK-LABEL: @address_is_unused(
; CHECK-NOT: store
; CHECK: ret void
; ONCE: store i32 1
define void @address_is_unused() {
  %slot = alloca i32
  %address = ptrtoint ptr %slot to i64
  store i32 1, ptr %slot
  call void @unknown()
  ret void
}
