; A value is made in its new block only if the making has no other effect and the block is aligned as the slot is.
; RUN: opt -S -passes=memcpyopt %s | FileCheck %s

declare ptr @malloc(i64)
declare void @check(i64) memory(none)

; CHECK-LABEL: define {{.*}}@made_in_place(
; CHECK: @malloc(
; CHECK: store i64 7
; CHECK-NOT: @llvm.memcpy
define ptr @made_in_place(i64 %i, ptr %log) {
  %slot = alloca [32 x i64], align 8
  %at = getelementptr i64, ptr %slot, i64 %i
  store i64 7, ptr %at
  %box = call ptr @malloc(i64 256)
  %failed = icmp eq ptr %box, null
  br i1 %failed, label %oom, label %ok
oom:
  ret ptr null
ok:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %box, ptr align 8 %slot, i64 256, i1 false)
  ret ptr %box
}

; CHECK-LABEL: define {{.*}}@other_write(
; CHECK: store i64 7
; CHECK: @malloc(
define ptr @other_write(i64 %i, ptr %log) {
  %slot = alloca [32 x i64], align 8
  %at = getelementptr i64, ptr %slot, i64 %i
  store i64 7, ptr %at
  store i64 %i, ptr %log
  %box = call ptr @malloc(i64 256)
  %failed = icmp eq ptr %box, null
  br i1 %failed, label %oom, label %ok
oom:
  ret ptr null
ok:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %box, ptr align 8 %slot, i64 256, i1 false)
  ret ptr %box
}

; CHECK-LABEL: define {{.*}}@may_not_return(
; CHECK: store i64 7
; CHECK: @malloc(
define ptr @may_not_return(i64 %i, ptr %log) {
  %slot = alloca [32 x i64], align 8
  %at = getelementptr i64, ptr %slot, i64 %i
  store i64 7, ptr %at
  call void @check(i64 %i)
  %box = call ptr @malloc(i64 256)
  %failed = icmp eq ptr %box, null
  br i1 %failed, label %oom, label %ok
oom:
  ret ptr null
ok:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %box, ptr align 8 %slot, i64 256, i1 false)
  ret ptr %box
}

; CHECK-LABEL: define {{.*}}@more_aligned(
; CHECK: store i64 7
; CHECK: @malloc(
define ptr @more_aligned(i64 %i, ptr %log) {
  %slot = alloca [32 x i64], align 64
  %at = getelementptr i64, ptr %slot, i64 %i
  store i64 7, ptr %at
  %box = call ptr @malloc(i64 256)
  %failed = icmp eq ptr %box, null
  br i1 %failed, label %oom, label %ok
oom:
  ret ptr null
ok:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %box, ptr align 8 %slot, i64 256, i1 false)
  ret ptr %box
}
