; RUN: opt -S -passes='memcpyopt<no-coalesce>' -verify-memoryssa %s | FileCheck %s

@flag = global i32 0
declare void @unknown()
declare void @keep(ptr)
declare void @may_throw() memory(none) willreturn
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare i32 @__CxxFrameHandler3(...)
declare noalias ptr @malloc(i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@table = external constant [64 x i8]
@array = global [64 x i8] zeroinitializer
@ones = constant [4 x i32] [i32 -1, i32 -1, i32 -1, i32 -1]

; A read of a block that is published later may pass a monotonic store, which orders nothing else.
; CHECK-LABEL: @passes_monotonic_store(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%p,
define void @passes_monotonic_store(ptr noalias %out) {
  %t = alloca [128 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  store atomic i32 1, ptr @flag monotonic, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %p)
  ret void
}

; It may not pass a release.
; CHECK-LABEL: @stops_at_release(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%t,
define void @stops_at_release(ptr noalias %out) {
  %t = alloca [128 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  store atomic i32 1, ptr @flag release, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %p)
  ret void
}

; It may pass a monotonic update.
; CHECK-LABEL: @passes_monotonic_update(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%p,
define void @passes_monotonic_update(ptr noalias %out) {
  %t = alloca [128 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  %old = atomicrmw add ptr @flag, i32 1 monotonic
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %p)
  ret void
}

; It may pass a monotonic exchange.
; CHECK-LABEL: @passes_monotonic_exchange(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%p,
define void @passes_monotonic_exchange(ptr noalias %out) {
  %t = alloca [128 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  %old = cmpxchg ptr @flag, i32 0, i32 1 monotonic monotonic
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %p)
  ret void
}

; The ordering of an exchange on failure counts too.
; CHECK-LABEL: @stops_at_exchange_ordered_on_failure(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%t,
define void @stops_at_exchange_ordered_on_failure(ptr noalias %out) {
  %t = alloca [128 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  %old = cmpxchg ptr @flag, i32 0, i32 1 monotonic seq_cst
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %p)
  ret void
}

; A release stops a read of either of two such blocks.
; CHECK-LABEL: @either_block_stops_at_release(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%t,
define void @either_block_stops_at_release(ptr noalias %out, i1 %c) {
  %t = alloca [128 x i8]
  %a = call ptr @malloc(i64 64)
  %b = call ptr @malloc(i64 64)
  %p = select i1 %c, ptr %a, ptr %b
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  fence release
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %p)
  ret void
}

; The library's allocator hands out no block that is still in use.
; CHECK-LABEL: @passes_malloc(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%p,
define void @passes_malloc(ptr noalias %out, ptr %p) {
  %t = alloca [128 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  %q = call ptr @malloc(i64 8)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %q)
  ret void
}

; A constant global can be read at any time.
; CHECK-LABEL: @constant_passes_call(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}@table,
define void @constant_passes_call(ptr noalias %out) {
  %t = alloca [128 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr @table, i64 64, i1 false)
  call void @unknown()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  ret void
}

; A variable one may have changed.
; CHECK-LABEL: @variable_stops_at_call(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{(align [0-9]+ )?}}%t,
define void @variable_stops_at_call(ptr noalias %out) {
  %t = alloca [128 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr @array, i64 64, i1 false)
  call void @unknown()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  ret void
}

; A copy of no bytes goes.
; CHECK-LABEL: @empty_copy(
; CHECK-NEXT: ret void
define void @empty_copy(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 0, i1 false)
  ret void
}

; A copy of a constant that repeats one byte is a memset.
; CHECK-LABEL: @copy_of_ones(
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr {{.*}}%p, i8 -1, i64 16,
define void @copy_of_ones(ptr %p) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @ones, i64 16, i1 false)
  ret void
}

; A copy of a slot whose start was set, and whose rest is unwritten, sets only that start.
; CHECK-LABEL: @copy_of_set_prefix(
; CHECK: @llvm.memset.p0.i64(ptr {{.*}}%p, i8 1, i64 40,
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @copy_of_set_prefix(ptr %p) {
  %t = alloca [64 x i8]
  call void @llvm.memset.p0.i64(ptr %t, i8 1, i64 40, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 64, i1 false)
  ret void
}

; If what was set is not the start, it does not move to the start.
; CHECK-LABEL: @copy_of_set_middle(
; CHECK-NOT: @llvm.memset.p0.i64(ptr {{(align [0-9]+ )?}}%p, i8 1
; CHECK: ret void
define void @copy_of_set_middle(ptr %p) {
  %t = alloca [64 x i8]
  %middle = getelementptr inbounds i8, ptr %t, i64 8
  call void @llvm.memset.p0.i64(ptr %middle, i8 1, i64 40, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 64, i1 false)
  ret void
}

; The personality routine runs code of the program, which may release.
; CHECK-LABEL: @stops_at_catch(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t,
define void @stops_at_catch(ptr noalias %out) personality ptr @__CxxFrameHandler3 {
entry:
  %t = alloca [128 x i8]
  %p = call ptr @malloc(i64 64)
  call void @fill(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %p, i64 64, i1 false)
  invoke void @may_throw() to label %exit unwind label %pad
pad:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %c = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %c to label %after
after:
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 64, i1 false)
  call void @keep(ptr %p)
  br label %exit
exit:
  ret void
}

; A memmove may overwrite its own source, which then no longer holds what was copied.
; CHECK-LABEL: @move_within_one_object(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%out, ptr {{.*}}%q,
define void @move_within_one_object(ptr noalias %out, ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 64, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %q, i64 64, i1 false)
  ret void
}

; A memmove that gains a source apart from its destination becomes a memcpy.
; CHECK-LABEL: @move_becomes_copy(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr {{.*}}%r, ptr {{.*}}%p,
define void @move_becomes_copy(ptr noalias %p, ptr %q, ptr %r) {
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 64, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %r, ptr %q, i64 64, i1 false)
  ret void
}
