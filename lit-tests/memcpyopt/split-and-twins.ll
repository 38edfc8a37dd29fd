; A copy is split only if the last write of each piece of its source is known.
; RUN: opt -S -passes=memcpyopt %s | FileCheck %s

declare void @fill(ptr)

; CHECK-LABEL: define {{.*}}@split(
; CHECK: @llvm.memset{{.*}} %out, i8 0, i64 128
; CHECK: store i64 %n
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @split(ptr noalias %out, i64 %n) {
  %t = alloca [256 x i8], align 8
  call void @llvm.memset.p0.i64(ptr %t, i8 0, i64 128, i1 false)
  %field = getelementptr i8, ptr %t, i64 128
  store i64 %n, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %t, i64 256, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@unknown_write(
; CHECK: @llvm.memcpy{{.*}} %t, i64 256
define void @unknown_write(ptr noalias %out, i64 %n) {
  %t = alloca [256 x i8], align 8
  call void @llvm.memset.p0.i64(ptr %t, i8 0, i64 128, i1 false)
  %field = getelementptr i8, ptr %t, i64 128
  store i64 %n, ptr %field
  call void @fill(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %t, i64 256, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@volatile_store(
; CHECK: @llvm.memcpy{{.*}} %t, i64 256
define void @volatile_store(ptr noalias %out, i64 %n) {
  %t = alloca [256 x i8], align 8
  call void @llvm.memset.p0.i64(ptr %t, i8 0, i64 128, i1 false)
  %field = getelementptr i8, ptr %t, i64 128
  store volatile i64 %n, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %t, i64 256, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@volatile_copy(
; CHECK: @llvm.memcpy{{.*}} %t, i64 256
define void @volatile_copy(ptr noalias %out, i64 %n) {
  %t = alloca [256 x i8], align 8
  call void @llvm.memset.p0.i64(ptr %t, i8 0, i64 128, i1 false)
  %field = getelementptr i8, ptr %t, i64 128
  store i64 %n, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %t, i64 256, i1 true)
  ret void
}
