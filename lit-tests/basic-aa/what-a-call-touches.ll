; RUN: opt -disable-output -passes=aa-eval -print-all-alias-modref-info %s 2>&1 | FileCheck %s

@g = global i32 0
declare void @inspect(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare void @pure(ptr) memory(none)
declare void @by_value(ptr byval(i32)) memory(none)
declare void @scatter(<2 x ptr>) memory(argmem: write)
declare void @reads() memory(read)
declare void @writes() memory(write)
declare void @counts() memory(inaccessiblemem: readwrite)
declare void @peeks() memory(inaccessiblemem: read)
declare void @_Rother()
declare void @other__rust_no_alloc_shim_is_unstable_v2()
declare void @_RNv__rust_no_alloc_shim_is_unstable_v2()
declare ptr @strcpy(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare float @sqrtf(float)

; The caller copies a `byval` argument, even for a callee that touches no memory.
; CHECK-LABEL: Function: copy_of_byval:
; CHECK: NoModRef: Ptr: i32* %p <-> call void @pure
; CHECK: Just Ref: Ptr: i32* %p <-> call void @by_value
define void @copy_of_byval(ptr %p) {
  store i32 0, ptr %p
  call void @pure(ptr %p)
  call void @by_value(ptr byval(i32) %p)
  ret void
}

; A `kcfi` bundle adds no effect, `deopt` adds reads, and an unknown one adds anything.
; CHECK-LABEL: Function: bundles:
; CHECK: NoModRef: Ptr: i32* @g <-> call void %f(ptr null) {{.*}}"kcfi"
; CHECK: NoModRef: Ptr: i32* @g <-> call void @pure(ptr null) [ "kcfi"
; CHECK: Just Ref: Ptr: i32* @g <-> call void @pure(ptr null) [ "deopt"
; CHECK: Both ModRef: Ptr: i32* @g <-> call void @pure(ptr null) [ "other"
define void @bundles(ptr %f) {
  store i32 0, ptr @g
  call void %f(ptr null) memory(none) [ "kcfi"(i32 1) ]
  call void @pure(ptr null) [ "kcfi"(i32 1) ]
  call void @pure(ptr null) [ "deopt"() ]
  call void @pure(ptr null) [ "other"() ]
  ret void
}

; The pointers in a vector are arguments too.
; CHECK-LABEL: Function: vector_of_pointers:
; CHECK: Just Mod: Ptr: i32* @g <-> call void @scatter
define void @vector_of_pointers(<2 x ptr> %places) {
  store i32 0, ptr @g
  call void @scatter(<2 x ptr> %places)
  ret void
}

; `strcpy` writes its first argument and reads its second.
; CHECK-LABEL: Function: string_copy:
; CHECK: Just Mod: Ptr: i8* %to <-> %r = call ptr @strcpy
; CHECK: Just Ref: Ptr: i8* %from <-> %r = call ptr @strcpy
define void @string_copy(ptr noalias %to, ptr noalias %from) {
  store i8 1, ptr %to
  store i8 0, ptr %from
  %r = call ptr @strcpy(ptr %to, ptr %from)
  ret void
}

; `memcmp` only reads, and `sqrtf` writes nothing but `errno`, which is no wider than an `int`.
; CHECK-LABEL: Function: int_and_float_prototypes:
; CHECK: Just Ref: Ptr: i64* %p <-> %order = call i32 @memcmp
; CHECK: NoModRef: Ptr: i64* %p <-> %root = call float @sqrtf
define void @int_and_float_prototypes(ptr %p, ptr %q, float %x) {
  store i64 0, ptr %p
  %order = call i32 @memcmp(ptr %p, ptr %q, i64 8)
  %root = call float @sqrtf(float %x)
  ret void
}

; The callee is given only as many bytes of a `byval` argument as its type has.
; CHECK-LABEL: Function: beyond_byval:
; CHECK: NoModRef: Ptr: i32* %next <-> call void @by_value
define void @beyond_byval(ptr %p) {
  %next = getelementptr inbounds i8, ptr %p, i64 4
  store i32 0, ptr %next
  call void @by_value(ptr byval(i32) %p)
  ret void
}

; Rust's allocation marker is known by both ends of its name.
; CHECK-LABEL: Function: rust_marker:
; CHECK: NoModRef: Ptr: i32* @g <-> call void @_RNv
; CHECK: Both ModRef: Ptr: i32* @g <-> call void @_Rother
; CHECK: Both ModRef: Ptr: i32* @g <-> call void @other__rust
define void @rust_marker() {
  store i32 0, ptr @g
  call void @_RNv__rust_no_alloc_shim_is_unstable_v2()
  call void @_Rother()
  call void @other__rust_no_alloc_shim_is_unstable_v2()
  ret void
}

; `llvm.stackrestore` frees the slots made since the save. Only a fixed slot before any save is sure to be spared.
; CHECK-LABEL: Function: restore_of_the_stack:
; CHECK: NoModRef: Ptr: i32* %fixed <-> call void @llvm.stackrestore
; CHECK: Both ModRef: Ptr: i32* %sized <-> call void @llvm.stackrestore
; CHECK: Both ModRef: Ptr: i32* %after <-> call void @llvm.stackrestore
; CHECK: Both ModRef: Ptr: i32* %later <-> call void @llvm.stackrestore
define void @restore_of_the_stack(i8 %n) {
entry:
  %fixed = alloca i32
  %count = or i8 %n, 1
  %mark = call ptr @llvm.stacksave.p0()
  %sized = alloca i32, i8 %count
  %after = alloca i32
  br label %next
next:
  %later = alloca i32
  store i32 0, ptr %fixed
  store i32 0, ptr %sized
  store i32 0, ptr %after
  store i32 0, ptr %later
  call void @llvm.stackrestore.p0(ptr %mark)
  ret void
}

; Two calls conflict where one writes what the other touches. Two reads do not.
; CHECK-LABEL: Function: pairs_of_calls:
; CHECK-DAG: Just Mod: call void @writes() <-> call void @reads()
; CHECK-DAG: Just Ref: call void @reads() <-> call void @writes()
; CHECK-DAG: NoModRef: call void @reads() <-> call void @inspect
; CHECK-DAG: Just Mod: call void @writes() <-> call void @inspect
; CHECK-DAG: Just Ref: call void @inspect(ptr %p) <-> call void @writes()
; CHECK-DAG: Just Mod: call void @fill(ptr %p) <-> call void @reads()
define void @pairs_of_calls(ptr %p) {
  call void @reads()
  call void @writes()
  call void @inspect(ptr %p)
  call void @fill(ptr %p)
  ret void
}

; The same holds for memory that the module cannot name.
; CHECK-LABEL: Function: pairs_on_hidden_memory:
; CHECK-DAG: Just Mod: call void @counts() <-> call void @peeks()
; CHECK-DAG: Just Ref: call void @peeks() <-> call void @counts()
; CHECK-DAG: NoModRef: call void @counts() <-> call void @fill
define void @pairs_on_hidden_memory(ptr %p) {
  call void @counts()
  call void @peeks()
  call void @fill(ptr %p)
  ret void
}

; Tags tell two calls apart, as they do two accesses.
; CHECK-LABEL: Function: pair_with_tags:
; CHECK: NoModRef: call void @writes(){{.*}} <-> call void @reads()
define void @pair_with_tags() {
  call void @writes(), !tbaa !4
  call void @reads(), !tbaa !5
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
