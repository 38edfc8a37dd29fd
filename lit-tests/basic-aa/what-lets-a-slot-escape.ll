; RUN: opt -disable-output -passes=aa-eval -print-all-alias-modref-info %s 2>&1 | FileCheck %s
; RUN: opt -disable-output -passes=aa-eval -print-all-alias-modref-info -aa-pipeline= %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=EMPTY

@g = global i32 0
@shared = global ptr null
declare void @unknown()
declare void @keep(ptr)
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @llvm.assume(i1)
declare void @first()
declare void @second()
declare void @look(ptr) memory(read) nounwind willreturn
declare void @look_and_throw(ptr) memory(read) willreturn
declare void @gather(<2 x ptr>) memory(argmem: read) nounwind willreturn
declare void @stash(ptr) nounwind willreturn

; A comparison tells the address, but gives no right to access it. Without basic-aa, that is not known.
; CHECK-LABEL: Function: compared:
; CHECK: NoModRef: Ptr: i32* %slot <-> call void @unknown()
; EMPTY-LABEL: Function: compared:
; EMPTY-NEXT: Both ModRef
define void @compared(ptr %p) {
  %slot = alloca i32
  store i32 0, ptr %slot
  %same = icmp eq ptr %slot, %p
  call void @unknown()
  ret void
}

; An atomic update accesses the slot, and hands it to nobody.
; CHECK-LABEL: Function: updated_atomically:
; CHECK: NoModRef: Ptr: i32* %slot <-> call void @unknown()
define void @updated_atomically() {
  %slot = alloca i32
  store i32 0, ptr %slot
  %old = atomicrmw add ptr %slot, i32 1 monotonic
  call void @unknown()
  ret void
}

; An atomic exchange of its address does.
; CHECK-LABEL: Function: exchanged_atomically:
; CHECK: Both ModRef: Ptr: i32* %slot <-> call void @unknown()
define void @exchanged_atomically() {
  %slot = alloca i32
  store i32 0, ptr %slot
  %old = atomicrmw xchg ptr @shared, ptr %slot monotonic
  call void @unknown()
  ret void
}

; An assumption keeps nothing.
; CHECK-LABEL: Function: assumed:
; CHECK: NoModRef: Ptr: i32* %slot <-> call void @unknown()
define void @assumed() {
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @llvm.assume(i1 true) [ "align"(ptr %slot, i64 4) ]
  call void @unknown()
  ret void
}

; Any other bundle may keep its operands.
; CHECK-LABEL: Function: in_bundle:
; CHECK: Both ModRef: Ptr: i32* %slot <-> call void @first()
; CHECK: Both ModRef: Ptr: i32* %slot <-> call void @unknown()
define void @in_bundle() {
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @first() [ "deopt"(ptr %slot) ]
  call void @unknown()
  ret void
}

; A callee with no write, no result and no exception has nowhere to put the pointer.
; CHECK-LABEL: Function: lent_to_reader:
; CHECK: NoModRef: Ptr: i32* %slot <-> call void @unknown()
define void @lent_to_reader() {
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @look(ptr %slot)
  call void @unknown()
  ret void
}

; An exception can carry it.
; CHECK-LABEL: Function: lent_to_reader_that_throws:
; CHECK: Both ModRef: Ptr: i32* %slot <-> call void @unknown()
define void @lent_to_reader_that_throws() {
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @look_and_throw(ptr %slot)
  call void @unknown()
  ret void
}

; So can a write.
; CHECK-LABEL: Function: lent_to_writer:
; CHECK: Both ModRef: Ptr: i32* %slot <-> call void @unknown()
define void @lent_to_writer() {
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @stash(ptr %slot)
  call void @unknown()
  ret void
}

; A vector of pointers is not followed, so the slot escapes into it.
; CHECK-LABEL: Function: spread_over_vector:
; CHECK: Just Ref: Ptr: i32* %slot <-> call void @gather
define void @spread_over_vector() {
  %slot = alloca [2 x i32]
  store i32 0, ptr %slot
  %places = getelementptr i32, ptr %slot, <2 x i64> <i64 0, i64 1>
  call void @gather(<2 x ptr> %places)
  ret void
}

; The call that first captures a slot is still bound by the attributes of that argument.
; CHECK-LABEL: Function: captured_as_readonly:
; CHECK: Just Ref: Ptr: i32* %slot <-> call void @keep
define void @captured_as_readonly() {
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @keep(ptr readonly %slot)
  ret void
}

; A pointer that is loaded before the capture cannot be the slot's. One that is loaded after it can.
; CHECK-LABEL: Function: loaded_before_and_after_capture:
; CHECK-DAG: NoAlias: i32* %early, i32* %slot
; CHECK-DAG: MayAlias: i32* %late, i32* %slot
define void @loaded_before_and_after_capture() {
  %slot = alloca i32
  %early = load ptr, ptr @shared
  call void @keep(ptr %slot)
  %late = load ptr, ptr @shared
  store i32 0, ptr %slot
  store i32 0, ptr %early
  store i32 0, ptr %late
  ret void
}

; A capture holds in the blocks that may follow it, and not on the other side of the branch.
; CHECK-LABEL: Function: captured_on_one_side:
; CHECK: NoModRef: Ptr: i32* %slot <-> call void @first()
; CHECK: NoModRef: Ptr: i32* %slot <-> call void @second()
; CHECK: Both ModRef: Ptr: i32* %slot <-> call void @unknown()
define void @captured_on_one_side(i1 %c) {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  call void @first()
  br i1 %c, label %left, label %right
left:
  call void @keep(ptr %slot)
  br label %join
right:
  call void @second()
  br label %join
join:
  br label %last
last:
  call void @unknown()
  ret void
}

; Nor does it hold in a block that merely comes between it and the join, whichever side is laid out first.
; CHECK-LABEL: Function: one_capture_on_each_side:
; CHECK: NoModRef: Ptr: i32* %x <-> call void @first()
; CHECK: Both ModRef: Ptr: i32* %y <-> call void @first()
; CHECK: Both ModRef: Ptr: i32* %x <-> call void @second()
; CHECK: NoModRef: Ptr: i32* %y <-> call void @second()
define void @one_capture_on_each_side(i1 %c) {
entry:
  %x = alloca i32
  %y = alloca i32
  store i32 0, ptr %x
  store i32 0, ptr %y
  br i1 %c, label %left, label %right
left:
  call void @keep(ptr %y)
  br label %left2
left2:
  call void @first()
  br label %join
right:
  call void @keep(ptr %x)
  br label %right2
right2:
  call void @second()
  br label %join
join:
  ret void
}

; In a loop, a capture also holds before itself.
; CHECK-LABEL: Function: captured_in_earlier_iteration:
; CHECK: Both ModRef: Ptr: i32* %slot <-> call void @unknown()
define void @captured_in_earlier_iteration() {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  br label %loop
loop:
  call void @unknown()
  call void @keep(ptr %slot)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A select of two slots is out of a callee's reach while both are.
; CHECK-LABEL: Function: either_of_two_slots:
; CHECK: NoModRef: Ptr: i32* %either <-> call void @first()
; CHECK: Both ModRef: Ptr: i32* %either <-> call void @unknown()
define void @either_of_two_slots(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  %either = select i1 %c, ptr %a, ptr %b
  store i32 0, ptr %either
  call void @first()
  call void @keep(ptr %a)
  call void @keep(ptr %b)
  call void @unknown()
  ret void
}

; A `tail` call touches no slot of its caller, escaped or not, but may touch a global.
; CHECK-LABEL: Function: tail_call:
; CHECK: NoModRef: Ptr: i32* %slot <-> tail call void @unknown()
; CHECK: Both ModRef: Ptr: i32* @g <-> tail call void @unknown()
define void @tail_call() {
  %slot = alloca i32
  store i32 0, ptr %slot
  store i32 0, ptr @g
  call void @keep(ptr %slot)
  tail call void @unknown()
  ret void
}
