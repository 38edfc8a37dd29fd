; The entry block is not split above an instruction that must stay in it, in its place.
; RUN: opt -passes=aggressive-instcombine -verify-each %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
@a = constant [2 x i8] c"a\00"
declare i32 @strcmp(ptr, ptr)
declare void @take(ptr inalloca(i32))

; CHECK-LABEL: define {{.*}}@escaped_slot(
; CHECK: call i32 @strcmp
define i1 @escaped_slot(ptr %s) {
  %slot = alloca i32
  %order = call i32 @strcmp(ptr %s, ptr @a)
  %is_a = icmp eq i32 %order, 0
  call void (...) @llvm.localescape(ptr %slot)
  ret i1 %is_a
}

; CHECK-LABEL: define {{.*}}@argument_slot(
; CHECK: call i32 @strcmp
define i1 @argument_slot(ptr %s) {
  %order = call i32 @strcmp(ptr %s, ptr @a)
  %is_a = icmp eq i32 %order, 0
  %slot = alloca inalloca i32
  call void @take(ptr inalloca(i32) %slot)
  ret i1 %is_a
}

; CHECK-LABEL: define {{.*}}@plain_slot(
; CHECK-NEXT: alloca
; CHECK-NOT: call i32 @strcmp
; CHECK: ret
define i1 @plain_slot(ptr %s) {
  %order = call i32 @strcmp(ptr %s, ptr @a)
  %is_a = icmp eq i32 %order, 0
  %slot = alloca i32
  ret i1 %is_a
}
