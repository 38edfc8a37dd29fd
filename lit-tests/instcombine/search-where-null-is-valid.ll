; `null_pointer_is_valid` holds for a whole module, so this twin of `string-calls.ll` has its own.
; RUN: opt -S -passes='instcombine' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@abc = constant [4 x i8] c"abc\00"

declare ptr @strchr(ptr, i32)

; Where null is an address, the string may be there.
; CHECK-LABEL: define {{.*}}@is_among_at_null(
; CHECK: call ptr @strchr
define i1 @is_among_at_null(i32 noundef %c) null_pointer_is_valid {
  %r = call ptr @strchr(ptr @abc, i32 %c)
  %t = icmp ne ptr %r, null
  ret i1 %t
}
