; An allocator may set `errno`, so it cannot move above a load that may read `errno`.
; RUN: opt -S -passes=memcpyopt %s | FileCheck %s

declare ptr @malloc(i64)

; CHECK-LABEL: @box_error(
; CHECK: load i32, ptr %errno
; CHECK: call ptr @malloc
define ptr @box_error(ptr %errno, i64 %i) {
  %slot = alloca [64 x i32], align 8
  %at = getelementptr i32, ptr %slot, i64 %i
  %code = load i32, ptr %errno
  store i32 %code, ptr %at
  %box = call ptr @malloc(i64 256)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %box, ptr align 8 %slot, i64 256, i1 false)
  ret ptr %box
}
