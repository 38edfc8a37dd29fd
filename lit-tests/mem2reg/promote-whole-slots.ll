; RUN: opt -S -passes=mem2reg -pass-remarks-missed=mem2reg %s 2>%t | FileCheck %s
; RUN: FileCheck --check-prefix=REMARK %s < %t

; %t starts afresh in each iteration, so only %i needs a phi.
; CHECK-LABEL: @counts(
; CHECK: loop:
; CHECK-NEXT: %i.0 = phi i32
; CHECK-NEXT: %next = add i32 %i.0, 1
define i32 @counts(i32 %n) {
entry:
  %i = alloca i32
  %t = alloca i32
  store i32 0, ptr %i
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %t)
  %old = load i32, ptr %i
  %next = add i32 %old, 1
  store i32 %next, ptr %t
  %copy = load i32, ptr %t
  store i32 %copy, ptr %i
  call void @llvm.lifetime.end.p0(ptr %t)
  %more = icmp slt i32 %copy, %n
  br i1 %more, label %loop, label %exit
exit:
  %last = load i32, ptr %i
  ret i32 %last
}

; CHECK-LABEL: @keeps_volatile(
; CHECK: load volatile i32
; REMARK: volatile or atomic
define i32 @keeps_volatile() {
  %i = alloca i32
  store i32 0, ptr %i
  %v = load volatile i32, ptr %i
  ret i32 %v
}

; CHECK-LABEL: @keeps_stored_address(
; CHECK: load i32
; REMARK: escapes through{{.*}}store
define i32 @keeps_stored_address(ptr %out) {
  %i = alloca i32
  store ptr %i, ptr %out
  %v = load i32, ptr %i
  ret i32 %v
}
