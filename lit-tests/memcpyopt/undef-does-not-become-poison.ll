; Copying unwritten bytes over poison makes it undef, so that write has to stay. Over other bytes it can go.
; RUN: opt -S -passes=memcpyopt,dse %s | FileCheck %s
; RUN: opt -S -passes=sroa,dse %s | FileCheck %s --check-prefix=SROA

declare void @use(ptr)
declare void @make(ptr captures(none)) nounwind willreturn nosync memory(argmem: readwrite)

; CHECK-LABEL: @over_poison(
; CHECK: memset{{.*}}%p, i8 undef
; SROA-LABEL: @over_poison(
; SROA: {{memset.*%p, i8 undef|store .* undef, ptr %p}}
define void @over_poison(ptr %p, i32 %a) {
  %unwritten = alloca [32 x i8]
  %sum = add nsw i32 %a, 1
  store i32 %sum, ptr %p
  call void @use(ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %unwritten, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @over_a_constant(
; CHECK-NOT: @llvm.mem
; CHECK: ret void
; SROA-LABEL: @over_a_constant(
; SROA-NOT: undef
; SROA: ret void
define void @over_a_constant(ptr %p) {
  %unwritten = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %unwritten, i64 32, i1 false)
  ret void
}

; The callee may leave some bytes unwritten, or read them.
; CHECK-LABEL: @call_slot(
; CHECK-NOT: store
; CHECK: call void @make(ptr %p)
define void @call_slot(ptr noalias writable dereferenceable(32) %p, i32 %a) {
  %made = alloca [32 x i8], align 1
  %sum = add nsw i32 %a, 1
  store i32 %sum, ptr %p
  call void @make(ptr %made)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %made, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @coalescing(
; CHECK: memcpy
define void @coalescing(i32 %a) {
  %host = alloca [32 x i8]
  %guest = alloca [32 x i8]
  %sum = add nsw i32 %a, 1
  store i32 %sum, ptr %host
  %tail = getelementptr i8, ptr %guest, i64 8
  store i32 1, ptr %tail
  call void @llvm.memcpy.p0.p0.i64(ptr %host, ptr %guest, i64 32, i1 false)
  call void @use(ptr %host)
  ret void
}

declare void @write_some(ptr captures(none)) nounwind willreturn nosync memory(argmem: write)

; The bytes that the call skips would read as poison, under `initializes`.
; CHECK-LABEL: @call_may_skip_what_is_initialized(
; CHECK: memset{{.*}}%p, i8 undef
; CHECK-NEXT: call void @write_some(ptr %p)
define void @call_may_skip_what_is_initialized(ptr initializes((0, 4)) %p) {
  %t = alloca [16 x i8], align 1
  call void @write_some(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %t, i64 16, i1 false)
  call void @use(ptr %p)
  ret void
}
