; No pass moves an access below a release while its object may yet be published. Each function has a twin in which no
; other thread can get the object, or nothing synchronizes.
; RUN: opt -S -passes='memcpyopt,gvn,licm,dse<sink-stores>' %s | FileCheck %s

@shared = global ptr null
@data = global i32 0
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare void @fill(ptr captures(none)) nounwind
declare void @opaque() nounwind willreturn
declare void @quiet() nounwind willreturn nosync
declare void @touch(ptr captures(none)) nounwind willreturn nosync memory(argmem: readwrite)

; CHECK-LABEL: @read_stays_above_a_call_that_may_hold_a_fence(
; CHECK: memcpy{{.*}} %p, i64 64
; CHECK: call void @opaque()
define void @read_stays_above_a_call_that_may_hold_a_fence(ptr noalias %out) {
  %saved = alloca [64 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %p, i64 64, i1 false)
  call void @opaque()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %saved, i64 64, i1 false)
  store atomic ptr %p, ptr @shared monotonic, align 8
  ret void
}

; CHECK-LABEL: @read_passes_a_nosync_call(
; CHECK: call void @quiet()
; CHECK-NEXT: memcpy{{.*}} %p, i64 64
define void @read_passes_a_nosync_call(ptr noalias %out) {
  %saved = alloca [64 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %p, i64 64, i1 false)
  call void @quiet()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %saved, i64 64, i1 false)
  store atomic ptr %p, ptr @shared monotonic, align 8
  ret void
}

; The caller may publish what is returned.
; CHECK-LABEL: @load_stays_above_a_fence_before_the_return(
; CHECK: %p
; CHECK: {{memcpy.* %p, i64|load i32, ptr %p}}
; CHECK: fence release
define ptr @load_stays_above_a_fence_before_the_return(ptr noalias %out) {
  %saved = alloca [64 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %p, i64 64, i1 false)
  fence release
  %v = load i32, ptr %saved
  store i32 %v, ptr %out
  ret ptr %p
}

; CHECK-LABEL: @load_of_a_freed_block_passes_a_fence(
; CHECK: fence release
; CHECK-NEXT: load i32, ptr %p
define void @load_of_a_freed_block_passes_a_fence(ptr noalias %out) {
  %saved = alloca [64 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %p, i64 64, i1 false)
  fence release
  %v = load i32, ptr %saved
  store i32 %v, ptr %out
  call void @free(ptr %p)
  ret void
}

; CHECK-LABEL: @store_stays_in_a_loop_with_a_fence(
; CHECK: loop:
; CHECK: store i32 %i, ptr %p
; CHECK-NEXT: fence release
define void @store_stays_in_a_loop_with_a_fence(ptr noalias %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  fence release
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @unlock(ptr captures(none) %lock) nounwind willreturn memory(argmem: readwrite) {
  store atomic i32 0, ptr %lock release, align 4
  ret void
}

; LLVM says `memory(argmem: readwrite)` of a function that does nothing but a release store to its argument.
; CHECK-LABEL: @store_stays_above_an_unlock(
; CHECK: store i32 %i, ptr @data
; CHECK-NEXT: call void @unlock
define void @store_stays_above_an_unlock(ptr noalias %lock) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr @data
  call void @unlock(ptr %lock)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @store_leaves_a_loop_with_a_nosync_call(
; CHECK: done:
; CHECK-NEXT: store i32 %i, ptr @data
define void @store_leaves_a_loop_with_a_nosync_call(ptr noalias %lock) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr @data
  call void @touch(ptr %lock)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @atomic_store_kills_nothing(
; CHECK: store i32 1, ptr %p
define void @atomic_store_kills_nothing() {
  %p = call ptr @malloc(i64 4)
  store i32 1, ptr %p
  fence release
  store atomic ptr %p, ptr @shared monotonic, align 8
  store atomic i32 2, ptr %p unordered, align 4
  ret void
}
