; RUN: opt -S -passes='memcpyopt<no-coalesce>' -verify-memoryssa %s | FileCheck %s
; RUN: opt -disable-output -passes='memcpyopt<no-coalesce>' -pass-remarks-missed=memcpyopt %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=WHY

declare void @unknown()
declare void @use(i32) memory(none) nounwind willreturn
declare void @inspect(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @fill_both(ptr captures(none), ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @update(ptr captures(none)) memory(argmem: readwrite) nounwind willreturn
declare void @fill_and_compare(ptr captures(address)) memory(argmem: write) nounwind willreturn
declare ptr @fill_and_return(ptr captures(ret: address, provenance)) memory(argmem: write) nounwind willreturn
declare void @fill_and_keep(ptr) nounwind willreturn nosync
declare void @fill_and_store(ptr captures(address, provenance, ret: none)) nounwind willreturn nosync
declare void @fill_or_throw(ptr captures(none)) memory(argmem: write) willreturn

; A call that fills a temporary fills the destination of its copy instead.
; CHECK-LABEL: @plain(
; CHECK: call {{.*}}@fill(ptr %d
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @plain() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  ret void
}

; It may be given the temporary twice.
; CHECK-LABEL: @given_twice(
; CHECK: call {{.*}}@fill_both(ptr %d
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @given_twice() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill_both(ptr %t, ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  ret void
}

; No other instruction may use the temporary.
; CHECK-LABEL: @read_again(
; CHECK: call {{.*}}@fill(ptr %t
; CHECK: @llvm.memcpy
define void @read_again() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %t)
  call void @inspect(ptr %d)
  ret void
}

; The copy has to be in the block of the call.
; CHECK-LABEL: @copied_on_one_path(
; CHECK: call {{.*}}@fill(ptr %t
; CHECK: @llvm.memcpy
define void @copied_on_one_path(i1 %c) {
entry:
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @llvm.memset.p0.i64(ptr %d, i8 1, i64 64, i1 false)
  call void @fill(ptr %t)
  br i1 %c, label %copy, label %exit
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  br label %exit
exit:
  call void @inspect(ptr %d)
  ret void
}

; The temporary must hold nothing before the call, which in a loop it does.
; CHECK-LABEL: @updated_in_loop(
; CHECK: call {{.*}}@update(ptr %t
; CHECK: @llvm.memcpy
define void @updated_in_loop() {
entry:
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  br label %loop
loop:
  call void @update(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  call void @llvm.memset.p0.i64(ptr %d, i8 0, i64 64, i1 false)
  call void @inspect(ptr %d)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Assembly with side effects keeps its operand.
; CHECK-LABEL: @assembly(
; CHECK: asm sideeffect "", "r"(ptr captures(none) %t)
define void @assembly() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void asm sideeffect "", "r"(ptr captures(none) %t) memory(argmem: write) nounwind willreturn
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  ret void
}

; A destination at a constant offset can be computed before the call.
; CHECK-LABEL: @field_computed_later(
; CHECK: call {{.*}}@fill(ptr %{{[0-9]+}}
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @field_computed_later() {
  %t = alloca [64 x i8]
  %big = alloca [128 x i8]
  call void @fill(ptr %t)
  %field = getelementptr inbounds i8, ptr %big, i64 64
  call void @llvm.memcpy.p0.p0.i64(ptr %field, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %big)
  ret void
}

; One at a variable offset cannot.
; CHECK-LABEL: @element_computed_later(
; CHECK: call {{.*}}@fill(ptr %t
; CHECK: @llvm.memcpy
define void @element_computed_later(i1 %c) {
  %t = alloca [64 x i8]
  %big = alloca [128 x i8]
  call void @fill(ptr %t)
  %i = zext i1 %c to i64
  %element = getelementptr inbounds i8, ptr %big, i64 %i
  call void @llvm.memcpy.p0.p0.i64(ptr %element, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %big)
  ret void
}

; It need not be, if it has been already.
; CHECK-LABEL: @element_computed_earlier(
; CHECK: call {{.*}}@fill(ptr %element
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @element_computed_earlier(i1 %c) {
  %t = alloca [64 x i8]
  %big = alloca [128 x i8]
  %i = zext i1 %c to i64
  %element = getelementptr inbounds i8, ptr %big, i64 %i
  call void @fill(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %element, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %big)
  ret void
}

; The callee may count on the alignment of the temporary, so a slot is given it.
; CHECK-LABEL: @raises_alignment(
; CHECK: %d = alloca [64 x i8], align 8
; CHECK: call {{.*}}@fill(ptr %d
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @raises_alignment() {
  %t = alloca [64 x i8], align 8
  %d = alloca [64 x i8], align 1
  call void @fill(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  ret void
}

; An argument cannot be given it.
; CHECK-LABEL: @argument_not_aligned(
; CHECK: call {{.*}}@fill(ptr %t
; CHECK: @llvm.memcpy
define void @argument_not_aligned(ptr noalias %d) {
  %t = alloca [64 x i8], align 8
  call void @fill(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  ret void
}

; The start of the destination's lifetime moves before the call.
; CHECK-LABEL: @lifetime_starts_later(
; CHECK: @llvm.lifetime.start.p0(ptr %d)
; CHECK: call {{.*}}@fill(ptr %d
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @lifetime_starts_later() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill(ptr %t)
  call void @llvm.lifetime.start.p0(ptr %d)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  ret void
}

; A callee may learn the address of a destination that the program compares only with null.
; CHECK-LABEL: @compared_with_null(
; CHECK: call {{.*}}@fill_and_compare(ptr %d
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @compared_with_null() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill_and_compare(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  %null = icmp eq ptr null, %d
  %n = zext i1 %null to i32
  call void @use(i32 %n)
  ret void
}

; Any other comparison could tell that it is not the temporary.
; CHECK-LABEL: @compared_with_pointer(
; CHECK: call {{.*}}@fill_and_compare(ptr %t
; CHECK: @llvm.memcpy
define void @compared_with_pointer(ptr %p) {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill_and_compare(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  %same = icmp eq ptr %p, %d
  %n = zext i1 %same to i32
  call void @use(i32 %n)
  ret void
}

; A pointer that the callee returns must not be used after the copy.
; CHECK-LABEL: @returned_and_used(
; CHECK: call {{.*}}@fill_and_return(ptr %t
; CHECK: @llvm.memcpy
define void @returned_and_used() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  %r = call ptr @fill_and_return(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  store i8 0, ptr %r
  call void @inspect(ptr %d)
  ret void
}

; A callee may keep the pointer, if the function returns with no further use.
; CHECK-LABEL: @kept_until_return(
; CHECK: call {{.*}}@fill_and_keep(ptr %d
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @kept_until_return() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill_and_keep(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  ret void
}

; A later call could use it.
; CHECK-LABEL: @kept_and_used(
; CHECK: call {{.*}}@fill_and_keep(ptr %t
; CHECK: @llvm.memcpy
define void @kept_and_used() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill_and_keep(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @unknown()
  call void @inspect(ptr %d)
  ret void
}

; That is so whichever way the pointer is captured.
; CHECK-LABEL: @stored_and_used(
; CHECK: call {{.*}}@fill_and_store(ptr %t
; CHECK: @llvm.memcpy
define void @stored_and_used() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill_and_store(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @unknown()
  call void @inspect(ptr %d)
  ret void
}

; Once a callee has learned the address of the destination, a second could tell that it has seen it before.
; CHECK-LABEL: @two_calls_compare(
; CHECK: @fill_and_compare(ptr %d)
; CHECK: @fill_and_compare(ptr %u)
define void @two_calls_compare() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  %u = alloca [64 x i8]
  call void @fill_and_compare(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @inspect(ptr %d)
  call void @fill_and_compare(ptr %u)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %u, i64 64, i1 false)
  call void @inspect(ptr %d)
  ret void
}

; A callee that reads must find `undef`, not the poison of an argument that its caller may only write.
; CHECK-LABEL: @write_only_function(
; CHECK: @llvm.memset.p0.i64(ptr {{.*}}%d, i8 undef
; CHECK-NEXT: @update(ptr %d)
define void @write_only_function(ptr noalias %d) memory(argmem: write) {
  %t = alloca [64 x i8]
  call void @update(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  ret void
}

; A caller would see the destination half written if the callee throws.
; CHECK-LABEL: @seen_after_unwinding(
; CHECK: call {{.*}}@fill_or_throw(ptr %t
; CHECK: @llvm.memcpy
; WHY: in seen_after_unwinding: {{.*}}: kept, because the caller can see it after
define void @seen_after_unwinding(ptr noalias %d) {
  %t = alloca [64 x i8]
  call void @fill_or_throw(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  ret void
}

; A kept pointer could be used in another block.
; CHECK-LABEL: @kept_and_used_later(
; CHECK: call {{.*}}@fill_and_keep(ptr %t
; CHECK: @llvm.memcpy
define void @kept_and_used_later() {
entry:
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @fill_and_keep(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  br label %next
next:
  call void @unknown()
  call void @inspect(ptr %d)
  ret void
}

; None can once the temporary's lifetime has ended.
; CHECK-LABEL: @kept_until_end_of_lifetime(
; CHECK: call {{.*}}@fill_and_keep(ptr %d
; CHECK-NOT: @llvm.memcpy
; CHECK: ret void
define void @kept_until_end_of_lifetime() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  call void @llvm.lifetime.start.p0(ptr %t)
  call void @fill_and_keep(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @llvm.lifetime.end.p0(ptr %t)
  call void @unknown()
  call void @inspect(ptr %d)
  ret void
}

; The end of another slot's lifetime does not help.
; CHECK-LABEL: @kept_past_other_lifetime(
; CHECK: call {{.*}}@fill_and_keep(ptr %t
; CHECK: @llvm.memcpy
define void @kept_past_other_lifetime() {
  %t = alloca [64 x i8]
  %d = alloca [64 x i8]
  %other = alloca i32
  call void @llvm.lifetime.start.p0(ptr %other)
  call void @fill_and_keep(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %t, i64 64, i1 false)
  call void @llvm.lifetime.end.p0(ptr %other)
  call void @unknown()
  call void @inspect(ptr %d)
  ret void
}
