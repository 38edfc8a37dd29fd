; RUN: opt -disable-output -passes=aa-eval -print-all-alias-modref-info %s 2>&1 | FileCheck %s

@shared = global ptr null
declare void @keep(ptr)
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
@short = global i16 0, align 4
@packed = global i16 0, align 2
declare void @touch(ptr) memory(argmem: readwrite)

; An access of no bytes overlaps nothing, not even one at its own address.
; CHECK-LABEL: Function: empty_access:
; CHECK-DAG: NoAlias: {}* %p, i32* %q
; CHECK-DAG: NoAlias: {{i32\* %p, ..\* %p|..\* %p, i32\* %p}}
define void @empty_access(ptr %p, ptr %q) {
  store {} zeroinitializer, ptr %p
  store i32 0, ptr %q
  store i32 0, ptr %p
  ret void
}

; An access is not in an object that is smaller than it, unless the object's alignment leaves room for it.
; CHECK-LABEL: Function: padding_up_to_alignment:
; CHECK-DAG: MayAlias: i32* %p, i16* @short
; CHECK-DAG: NoAlias: i32* %p, i16* @packed
define i32 @padding_up_to_alignment(ptr %p) {
  store i16 1, ptr @short
  store i16 1, ptr @packed
  %v = load i32, ptr %p
  ret i32 %v
}

; A `byval` argument has the size of its type, even once it has escaped.
; CHECK-LABEL: Function: size_of_byval:
; CHECK-DAG: NoAlias: i16* %copy, i64* %wide
; CHECK-DAG: MayAlias: i16* %copy, i8* %wide
define void @size_of_byval(ptr byval(i16) align 2 %copy) {
  call void @keep(ptr %copy)
  %wide = load ptr, ptr @shared
  store i16 0, ptr %copy
  store i64 0, ptr %wide
  store i8 0, ptr %wide
  ret void
}

; 4i and 12i + 8 meet where i is -1.
; CHECK-LABEL: Function: one_index_at_two_scales:
; CHECK: MayAlias: i32* %x, i32* %y
define void @one_index_at_two_scales(ptr %p, i64 %i) {
  %x = getelementptr inbounds i32, ptr %p, i64 %i
  %y = getelementptr inbounds [3 x i32], ptr %p, i64 %i, i64 2
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; 4i and 12i + 4 are always an odd multiple of 4 apart.
; CHECK-LABEL: Function: one_index_at_two_scales_out_of_step:
; CHECK: NoAlias: i32* %x, i32* %y
define void @one_index_at_two_scales_out_of_step(ptr %p, i64 %i) {
  %x = getelementptr inbounds i32, ptr %p, i64 %i
  %y = getelementptr inbounds [3 x i32], ptr %p, i64 %i, i64 1
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; Four bytes at 6 into an element of 8 reach into the next element.
; CHECK-LABEL: Function: reaches_into_next_element:
; CHECK: MayAlias: i32* %x, i32* %y
define void @reaches_into_next_element(ptr %p, i64 %i, i64 %j) {
  %x = getelementptr inbounds i64, ptr %p, i64 %i
  %y = getelementptr inbounds [8 x i8], ptr %p, i64 %j, i64 6
  store i32 0, ptr %x
  store i32 0, ptr %y, align 2
  ret void
}

; Within one iteration, an index that both addresses have cancels.
; CHECK-LABEL: Function: common_index_in_loop:
; CHECK: NoAlias: i32* %x, i32* %y
define void @common_index_in_loop(ptr %p, i64 %j, i64 %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %row = getelementptr inbounds i8, ptr %p, i64 %i
  %x = getelementptr inbounds [2 x i32], ptr %row, i64 %j, i64 0
  %y = getelementptr inbounds [2 x i32], ptr %row, i64 %k, i64 1
  store i32 0, ptr %x, align 1
  store i32 0, ptr %y, align 1
  %next = add i64 %i, 1
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A callee may step back from the pointer that it is given.
; CHECK-LABEL: Function: callee_may_step_back:
; CHECK: Both ModRef: Ptr: i32* %p <-> call void @touch
define void @callee_may_step_back(ptr %p, i8 %n) {
  %i = zext i8 %n to i64
  %rest = getelementptr inbounds i8, ptr %p, i64 4
  %later = getelementptr inbounds i32, ptr %rest, i64 %i
  store i32 0, ptr %p
  call void @touch(ptr %later)
  ret void
}
