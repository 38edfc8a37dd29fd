; RUN: opt -S -passes=inline -verify-each %s | FileCheck %s

declare void @unknown()
declare void @keep(ptr)
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
declare void @llvm.assume(i1)
declare i32 @other_personality(...)
declare tailcc void @next()
declare ptr @llvm.returnaddress(i32)
declare token @llvm.experimental.convergence.anchor()
declare void @print(ptr, ...)

define void @plain_callee() {
  call void @unknown()
  ret void
}

; A small, plain callee is inlined.
; CHECK-LABEL: define {{.*}}@plain(
; CHECK-NOT: @plain_callee(
; CHECK: {{^}}}
define void @plain() {
  call void @plain_callee()
  ret void
}

define void @allocator_callee(ptr allocptr %p) allockind("free") {
  call void @unknown()
  ret void
}

; The body of a program's own allocator does not show what it means.
; CHECK-LABEL: define {{.*}}@allocator(
; CHECK: @allocator_callee(
define void @allocator(ptr %p) {
  call void @allocator_callee(ptr %p)
  ret void
}

define void @reallocf() {
  call void @unknown()
  ret void
}

; `realloc` and its kin are known as such by name.
; CHECK-LABEL: define {{.*}}@reallocator(
; CHECK: @reallocf(
define void @reallocator() {
  call void @reallocf()
  ret void
}

define void @returns_twice_callee() returns_twice {
  call void @unknown()
  ret void
}

; A callee that returns twice needs a frame of its own.
; CHECK-LABEL: define {{.*}}@returns_twice(
; CHECK: @returns_twice_callee(
define void @returns_twice() {
  call void @returns_twice_callee()
  ret void
}

define void @coroutine_callee() presplitcoroutine {
  call void @unknown()
  ret void
}

; A coroutine is split before it is inlined.
; CHECK-LABEL: define {{.*}}@coroutine(
; CHECK: @coroutine_callee(
define void @coroutine() {
  call void @coroutine_callee()
  ret void
}

define void @bundle_callee() {
  call void @unknown()
  ret void
}

; A bundle on the call would be lost.
; CHECK-LABEL: define {{.*}}@bundle(
; CHECK: @bundle_callee(
define void @bundle() {
  call void @bundle_callee() [ "deopt"() ]
  ret void
}

define void @prologue_callee() prologue i8 -112 {
  call void @unknown()
  ret void
}

; Prologue data is code that the body does not show.
; CHECK-LABEL: define {{.*}}@prologue(
; CHECK: @prologue_callee(
define void @prologue() {
  call void @prologue_callee()
  ret void
}

define void @same_personality_callee() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @unknown() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @unknown()
  resume { ptr, i32 } %e
done:
  ret void
}

; A pad needs the personality that it was written for.
; CHECK-LABEL: define {{.*}}@same_personality(
; CHECK-NOT: @same_personality_callee(
; CHECK: {{^}}}
define void @same_personality() personality ptr @__gxx_personality_v0 {
  call void @same_personality_callee()
  ret void
}

define void @other_personality_routine_callee() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @unknown() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @unknown()
  resume { ptr, i32 } %e
done:
  ret void
}

; Under another, it would mean something else.
; CHECK-LABEL: define {{.*}}@other_personality_routine(
; CHECK: @other_personality_routine_callee(
define void @other_personality_routine() personality ptr @other_personality {
  call void @other_personality_routine_callee()
  ret void
}

define void @funclet_callee() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @unknown() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  cleanupret from %c unwind to caller
done:
  ret void
}

; A callee with funclets stays.
; CHECK-LABEL: define {{.*}}@funclet(
; CHECK: @funclet_callee(
define void @funclet() personality ptr @__CxxFrameHandler3 {
  call void @funclet_callee()
  ret void
}

define void @unwinds_to_funclet_callee() {
  call void @unknown()
  ret void
}

; So does one whose call unwinds to a funclet.
; CHECK-LABEL: define {{.*}}@unwinds_to_funclet(
; CHECK: @unwinds_to_funclet_callee(
define void @unwinds_to_funclet() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @unwinds_to_funclet_callee() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  cleanupret from %c unwind to caller
done:
  ret void
}

define void @unwinds_to_token_pad_callee() {
  call void @unknown()
  ret void
}

; A landing pad that gives a token is not merged either.
; CHECK-LABEL: define {{.*}}@unwinds_to_token_pad(
; CHECK: @unwinds_to_token_pad_callee(
define void @unwinds_to_token_pad() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @unwinds_to_token_pad_callee() to label %done unwind label %pad
pad:
  %e = landingpad token cleanup
  ret void
done:
  ret void
}

define void @fixed_slot_callee() {
  %slot = alloca i32
  call void @keep(ptr %slot)
  ret void
}

; A fixed slot joins the frame of the caller.
; CHECK-LABEL: define {{.*}}@fixed_slot(
; CHECK-NOT: @fixed_slot_callee(
; CHECK: {{^}}}
define void @fixed_slot() {
  call void @fixed_slot_callee()
  ret void
}

define void @variable_slot_callee(i8 %n) {
  %slot = alloca i32, i8 %n
  call void @keep(ptr %slot)
  ret void
}

; One of variable size would grow that frame on each call.
; CHECK-LABEL: define {{.*}}@variable_slot(
; CHECK: @variable_slot_callee(
define void @variable_slot(i8 %n) {
  call void @variable_slot_callee(i8 %n)
  ret void
}

define void @largest_slot_callee() {
  %slot = alloca [65536 x i8]
  call void @keep(ptr %slot)
  ret void
}

; A frame may gain 64 KiB.
; CHECK-LABEL: define {{.*}}@largest_slot(
; CHECK-NOT: @largest_slot_callee(
; CHECK: {{^}}}
define void @largest_slot() {
  call void @largest_slot_callee()
  ret void
}

define void @too_large_slot_callee() {
  %slot = alloca [65537 x i8]
  call void @keep(ptr %slot)
  ret void
}

; It may gain no more.
; CHECK-LABEL: define {{.*}}@too_large_slot(
; CHECK: @too_large_slot_callee(
define void @too_large_slot() {
  call void @too_large_slot_callee()
  ret void
}

define void @plain_intrinsic_callee(i1 %c) {
  call void @llvm.assume(i1 %c)
  ret void
}

; Most intrinsics mean the same in any function.
; CHECK-LABEL: define {{.*}}@plain_intrinsic(
; CHECK-NOT: @plain_intrinsic_callee(
; CHECK: {{^}}}
define void @plain_intrinsic(i1 %c) {
  call void @plain_intrinsic_callee(i1 %c)
  ret void
}

define void @intrinsic_with_bundle_callee(ptr %p) {
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  ret void
}

; That is so with a bundle too.
; CHECK-LABEL: define {{.*}}@intrinsic_with_bundle(
; CHECK-NOT: @intrinsic_with_bundle_callee(
; CHECK: {{^}}}
define void @intrinsic_with_bundle(ptr %p) {
  call void @intrinsic_with_bundle_callee(ptr %p)
  ret void
}

define void @return_address_callee() {
  %a = call ptr @llvm.returnaddress(i32 0)
  call void @keep(ptr %a)
  ret void
}

; The return address is that of the function that asks.
; CHECK-LABEL: define {{.*}}@return_address(
; CHECK: @return_address_callee(
define void @return_address() {
  call void @return_address_callee()
  ret void
}

define void @convergence_anchor_callee() convergent {
  %t = call token @llvm.experimental.convergence.anchor()
  ret void
}

; A convergence token belongs to its function.
; CHECK-LABEL: define {{.*}}@convergence_anchor(
; CHECK: @convergence_anchor_callee(
define void @convergence_anchor() convergent {
  call void @convergence_anchor_callee()
  ret void
}

define void @variadic_call_callee() {
  call void (ptr, ...) @print(ptr null, i32 1)
  ret void
}

; A call with variable arguments can move.
; CHECK-LABEL: define {{.*}}@variadic_call(
; CHECK-NOT: @variadic_call_callee(
; CHECK: {{^}}}
define void @variadic_call() {
  call void @variadic_call_callee()
  ret void
}

define tailcc void @tail_call_of_leaf_callee() {
  call void @unknown()
  ret void
}

; A tail call can be inlined, if that breaks no promise.
; CHECK-LABEL: define {{.*}}@tail_call_of_leaf(
; CHECK-NOT: @tail_call_of_leaf_callee(
; CHECK: {{^}}}
define tailcc void @tail_call_of_leaf() {
  tail call tailcc void @tail_call_of_leaf_callee()
  ret void
}

define tailcc void @chain_of_tail_calls_callee() {
  call void @unknown()
  call void @unknown()
  tail call tailcc void @next()
  ret void
}

; A chain of guaranteed tail calls must go on using no stack.
; CHECK-LABEL: define {{.*}}@chain_of_tail_calls(
; CHECK: @chain_of_tail_calls_callee(
define tailcc void @chain_of_tail_calls() {
  tail call tailcc void @chain_of_tail_calls_callee()
  ret void
}
