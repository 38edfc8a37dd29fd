; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

declare noalias ptr @calloc(i64, i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare noalias ptr @get_undeclared(i64) #0 "alloc-variant-zeroed"="clear_undeclared"

; An allocator may name its variant that clears, which need not be declared yet.
; CHECK-LABEL: @uses_undeclared(
; CHECK-NEXT: %p = call {{.*}}@clear_undeclared(i64 256)
; CHECK-NEXT: ret
define ptr @uses_undeclared() {
  %p = call ptr @get_undeclared(i64 256)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 256, i1 false)
  ret ptr %p
}

declare noalias ptr @get_declared(i64) #0 "alloc-variant-zeroed"="clear_declared"
declare noalias ptr @clear_declared(i64) #1

; If it is, it is used as declared.
; CHECK-LABEL: @uses_declared(
; CHECK-NEXT: %p = call {{.*}}@clear_declared(i64 256)
; CHECK-NEXT: ret
define ptr @uses_declared() {
  %p = call ptr @get_declared(i64 256)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 256, i1 false)
  ret ptr %p
}

declare noalias ptr @get_nobuiltin(i64) #0 "alloc-variant-zeroed"="clear_nobuiltin"
declare noalias ptr @clear_nobuiltin(i64) nobuiltin #1

; It must not be `nobuiltin`.
; CHECK-LABEL: @refuses_nobuiltin(
; CHECK-NEXT: %p = call {{.*}}@get_nobuiltin(i64 256)
; CHECK-NEXT: call void @llvm.memset
define ptr @refuses_nobuiltin() {
  %p = call ptr @get_nobuiltin(i64 256)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 256, i1 false)
  ret ptr %p
}

declare noalias ptr @get_defined(i64) #0 "alloc-variant-zeroed"="clear_defined"

define ptr @clear_defined(i64 %size) #1 {
  %p = call ptr @calloc(i64 1, i64 %size)
  ret ptr %p
}

; If the module defines it, this function may be a part of it.
; CHECK-LABEL: @refuses_defined(
; CHECK-NEXT: %p = call {{.*}}@get_defined(i64 256)
; CHECK-NEXT: call void @llvm.memset
define ptr @refuses_defined() {
  %p = call ptr @get_defined(i64 256)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 256, i1 false)
  ret ptr %p
}

declare noalias ptr @get_bundle(i64) #0 "alloc-variant-zeroed"="clear_bundle"

; A bundle would be lost.
; CHECK-LABEL: @refuses_bundle(
; CHECK-NEXT: %p = call {{.*}}@get_bundle(i64 256)
; CHECK-NEXT: call void @llvm.memset
define ptr @refuses_bundle() {
  %p = call ptr @get_bundle(i64 256) [ "deopt"() ]
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 256, i1 false)
  ret ptr %p
}

declare noalias ptr @get_sanitized(i64) #0 "alloc-variant-zeroed"="clear_sanitized"

; A sanitizer is to see the allocation as it was written.
; CHECK-LABEL: @refuses_sanitized(
; CHECK-NEXT: %p = call {{.*}}@get_sanitized(i64 256)
; CHECK-NEXT: call void @llvm.memset
define ptr @refuses_sanitized() sanitize_address {
  %p = call ptr @get_sanitized(i64 256)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 256, i1 false)
  ret ptr %p
}

; The new declaration has the size and the family of the old one, and names no variant of its own.
; CHECK: declare noalias ptr @clear_undeclared(i64) [[NEW:#[0-9]+]]
; CHECK: attributes [[NEW]] = { allockind("alloc,zeroed") allocsize(0) "alloc-family"="pool" }

attributes #0 = { allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool" }
attributes #1 = { allockind("alloc,zeroed") allocsize(0) "alloc-family"="pool" }
