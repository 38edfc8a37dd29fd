; An argument that is not `writable` may hold a slot if the slot is certain to be copied back over it.
; RUN: opt -passes=memcpyopt -validate %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare void @update(ptr captures(none)) nounwind willreturn nosync memory(argmem: readwrite)
declare void @wait(ptr captures(none)) nounwind nosync memory(argmem: readwrite)

; CHECK-LABEL: define {{.*}}@always_copied_back(
; CHECK-NEXT: call void @update(ptr %p)
; CHECK-NEXT: ret
define void @always_copied_back(ptr noalias %p, i1 %c) {
  %slot = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %p, i64 64, i1 false)
  call void @update(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@not_exclusive(
; CHECK: call void @update(ptr %slot)
define void @not_exclusive(ptr noundef %p, i1 %c) {
  %slot = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %p, i64 64, i1 false)
  call void @update(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@callee_may_not_return(
; CHECK: call void @wait(ptr %slot)
define void @callee_may_not_return(ptr noalias %p, i1 %c) {
  %slot = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %p, i64 64, i1 false)
  call void @wait(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@less_aligned(
; CHECK: call void @update(ptr %slot)
define void @less_aligned(ptr noalias %p, i1 %c) {
  %slot = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 4 %p, i64 64, i1 false)
  call void @update(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@copied_back_on_one_path(
; CHECK: call void @update(ptr %slot)
define void @copied_back_on_one_path(ptr noalias %p, i1 %c) {
  %slot = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %p, i64 64, i1 false)
  call void @update(ptr %slot)
  br i1 %c, label %keep, label %out
keep:
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 64, i1 false)
  br label %out
out:
  ret void
}

; CHECK-LABEL: define {{.*}}@part_is_copied_back(
; CHECK: call void @update(ptr %slot)
define void @part_is_copied_back(ptr noalias %p, i1 %c) {
  %slot = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %p, i64 64, i1 false)
  call void @update(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 32, i1 false)
  ret void
}

; The copy shows that its own bytes exist, and not that `%p` is in their object.
; CHECK-LABEL: define {{.*}}@far_from_its_base(
; CHECK-NOT: inbounds
; CHECK-NOT: alloca
; CHECK: ret void
define void @far_from_its_base(ptr noalias %p) {
  %slot = alloca [64 x i8], align 8
  %far = getelementptr i8, ptr %p, i64 4096
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %far, i64 64, i1 false)
  call void @update(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %far, ptr %slot, i64 64, i1 false)
  ret void
}

declare void @nothing(ptr captures(none)) nounwind willreturn memory(none)

; CHECK-LABEL: define {{.*}}@promised_before_the_copy(
; CHECK: call void @nothing(ptr noundef nonnull %slot)
define void @promised_before_the_copy(ptr noalias %p, i1 %c) {
entry:
  %slot = alloca [64 x i8], align 8
  call void @nothing(ptr noundef nonnull %slot)
  br i1 %c, label %work, label %out
work:
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr align 8 %p, i64 64, i1 false)
  call void @update(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 64, i1 false)
  br label %out
out:
  ret void
}
