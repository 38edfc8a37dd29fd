; A slot that is only copied becomes a vector of bytes if it is small and the function may use vector registers.
; RUN: opt -S -passes='sroa<wide-copies>' %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define {{.*}}@swapped(
; CHECK-NEXT: load <16 x i8>, ptr %a
; CHECK: store <16 x i8>
define void @swapped(ptr %a, ptr %b) {
  %t = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %t, ptr align 8 %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %a, ptr align 8 %b, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %b, ptr align 8 %t, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@no_implicit_float(
; CHECK: alloca
define void @no_implicit_float(ptr %a, ptr %b) noimplicitfloat {
  %t = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %t, ptr align 8 %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %a, ptr align 8 %b, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %b, ptr align 8 %t, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@no_sse(
; CHECK: alloca
define void @no_sse(ptr %a, ptr %b) "target-features"="-sse" {
  %t = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %t, ptr align 8 %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %a, ptr align 8 %b, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %b, ptr align 8 %t, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@too_wide(
; CHECK: alloca
define void @too_wide(ptr %a, ptr %b) {
  %t = alloca [40 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %t, ptr align 8 %a, i64 40, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %a, ptr align 8 %b, i64 40, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %b, ptr align 8 %t, i64 40, i1 false)
  ret void
}
