; RUN: opt -disable-output -passes=aa-eval -print-all-alias-modref-info %s 2>&1 | FileCheck %s

@flag = global i32 0
@g = global i32 0
@h = global i32 0
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn

; Two selects on one condition are apart if the arms are, pair by pair.
; CHECK-LABEL: Function: selects_on_one_condition:
; CHECK: NoAlias: i32* %x, i32* %y
define void @selects_on_one_condition(i1 %c) {
  %x = select i1 %c, ptr @g, ptr @h
  %y = select i1 %c, ptr @h, ptr @g
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; On two conditions, any arm may meet any other.
; CHECK-LABEL: Function: selects_on_two_conditions:
; CHECK: MayAlias: i32* %x, i32* %y
define void @selects_on_two_conditions(i1 %c, i1 %d) {
  %x = select i1 %c, ptr @g, ptr @h
  %y = select i1 %d, ptr @h, ptr @g
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; It is not enough that the true arms are apart.
; CHECK-LABEL: Function: selects_with_one_false_arm:
; CHECK: MayAlias: i32* %x, i32* %y
define void @selects_with_one_false_arm(i1 %c) {
  %x = select i1 %c, ptr @g, ptr @flag
  %y = select i1 %c, ptr @h, ptr @flag
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; Nor that the false arms are.
; CHECK-LABEL: Function: selects_with_one_true_arm:
; CHECK: MayAlias: i32* %x, i32* %y
define void @selects_with_one_true_arm(i1 %c) {
  %x = select i1 %c, ptr @flag, ptr @g
  %y = select i1 %c, ptr @flag, ptr @h
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; Two phis of one block are apart if their values are, edge by edge.
; CHECK-LABEL: Function: phis_of_one_block:
; CHECK: NoAlias: i32* %x, i32* %y
define void @phis_of_one_block(i1 %c) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %x = phi ptr [ @g, %entry ], [ @h, %left ]
  %y = phi ptr [ @h, %entry ], [ @g, %left ]
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; One edge on which they meet is enough.
; CHECK-LABEL: Function: phis_that_meet_on_one_edge:
; CHECK: MayAlias: i32* %x, i32* %y
define void @phis_that_meet_on_one_edge(i1 %c) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %x = phi ptr [ @g, %entry ], [ @h, %left ]
  %y = phi ptr [ @h, %entry ], [ @h, %left ]
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; A phi and a select do not choose together.
; CHECK-LABEL: Function: phi_and_select:
; CHECK: MayAlias: i32* %x, i32* %y
define void @phi_and_select(i1 %c, i1 %d) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %x = phi ptr [ @g, %entry ], [ @h, %left ]
  %y = select i1 %d, ptr @h, ptr @g
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; An arm that is null is no object, and so overlaps no argument.
; CHECK-LABEL: Function: null_or_slot_against_argument:
; CHECK: NoAlias: i32* %x, i32* %y
define void @null_or_slot_against_argument(i1 %c, ptr %y) {
entry:
  %slot = alloca i32
  %x = select i1 %c, ptr null, ptr %slot
  br i1 %c, label %exit, label %write
write:
  store i32 0, ptr %x
  store i32 0, ptr %y
  br label %exit
exit:
  ret void
}

; An offset from null may be how the program spells an address, which an argument may have too.
; CHECK-LABEL: Function: offset_from_null_against_argument:
; CHECK: MayAlias: i32* %x, i32* %y
define void @offset_from_null_against_argument(i1 %c, ptr %y) {
entry:
  %slot = alloca i32
  %fixed = getelementptr i8, ptr null, i64 4096
  %x = select i1 %c, ptr %fixed, ptr %slot
  br i1 %c, label %exit, label %write
write:
  store i32 0, ptr %x
  store i32 0, ptr %y
  br label %exit
exit:
  ret void
}

; It is never the address of a slot.
; CHECK-LABEL: Function: offset_from_null_against_slot:
; CHECK: NoAlias: i32* %x, i32* %y
define void @offset_from_null_against_slot(i1 %c, ptr %p) {
entry:
  %y = alloca i32
  %fixed = getelementptr i8, ptr null, i64 4096
  %x = select i1 %c, ptr %fixed, ptr %p
  br i1 %c, label %exit, label %write
write:
  store i32 0, ptr %x
  store i32 0, ptr %y
  br label %exit
exit:
  ret void
}

; A pointer that only steps forward never reaches what lies before its start.
; CHECK-LABEL: Function: steps_forward:
; CHECK: NoAlias: i32* %x, i32* %y
define void @steps_forward(ptr %p) {
entry:
  %y = getelementptr inbounds i8, ptr %p, i64 0
  %first = getelementptr inbounds i8, ptr %p, i64 16
  store i32 0, ptr %y
  br label %loop
loop:
  %x = phi ptr [ %first, %entry ], [ %next, %loop ]
  store i32 1, ptr %x
  %next = getelementptr inbounds i8, ptr %x, i64 4
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; One that steps back does.
; CHECK-LABEL: Function: steps_back:
; CHECK: MayAlias: i32* %x, i32* %y
define void @steps_back(ptr %p) {
entry:
  %y = getelementptr inbounds i8, ptr %p, i64 0
  %first = getelementptr inbounds i8, ptr %p, i64 16
  store i32 0, ptr %y
  br label %loop
loop:
  %x = phi ptr [ %first, %entry ], [ %next, %loop ]
  store i32 1, ptr %x
  %next = getelementptr inbounds i8, ptr %x, i64 -4
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; An index on top of a select may lead anywhere in either object.
; CHECK-LABEL: Function: index_after_select:
; CHECK: MayAlias: i32* %x, i32* %y
define void @index_after_select(i1 %c, i64 %i, ptr %p) {
  %second = getelementptr inbounds i8, ptr %p, i64 4
  %either = select i1 %c, ptr %p, ptr %second
  %x = getelementptr inbounds i32, ptr %either, i64 %i
  %y = getelementptr inbounds i8, ptr %p, i64 16
  store i32 0, ptr %x
  store i32 0, ptr %y
  ret void
}

; A phi may hold the node of the iteration before, which can lie anywhere relative to this one.
; CHECK-LABEL: Function: node_of_earlier_iteration:
; CHECK: MayAlias: i32* %x, i32* %y
define void @node_of_earlier_iteration(ptr %list) {
entry:
  %first = alloca i32
  br label %loop
loop:
  %x = phi ptr [ %first, %entry ], [ %node, %loop ]
  %node = load volatile ptr, ptr %list
  %y = getelementptr inbounds i8, ptr %node, i64 4
  store i32 0, ptr %x
  store i32 0, ptr %y
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A select sees the node of this iteration.
; CHECK-LABEL: Function: node_of_same_iteration:
; CHECK: NoAlias: i32* %x, i32* %y
define void @node_of_same_iteration(ptr %list, i1 %c) {
entry:
  %first = alloca i32
  br label %loop
loop:
  %node = load volatile ptr, ptr %list
  %x = select i1 %c, ptr %first, ptr %node
  %y = getelementptr inbounds i8, ptr %node, i64 4
  store i32 0, ptr %x
  store i32 0, ptr %y
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A pointer is followed to six objects.
; CHECK-LABEL: Function: six_objects:
; CHECK: NoAlias: i32* %any, i32* %p
define void @six_objects(i1 %c, ptr %p) {
  %s0 = alloca i32
  %s1 = alloca i32
  %s2 = alloca i32
  %s3 = alloca i32
  %s4 = alloca i32
  %s5 = alloca i32
  %m1 = select i1 %c, ptr %s0, ptr %s1
  %m2 = select i1 %c, ptr %m1, ptr %s2
  %m3 = select i1 %c, ptr %m2, ptr %s3
  %m4 = select i1 %c, ptr %m3, ptr %s4
  %any = select i1 %c, ptr %m4, ptr %s5
  store i32 0, ptr %any
  store i32 0, ptr %p
  ret void
}

; With more, it may point anywhere.
; CHECK-LABEL: Function: seven_objects:
; CHECK: MayAlias: i32* %any, i32* %p
define void @seven_objects(i1 %c, ptr %p) {
  %s0 = alloca i32
  %s1 = alloca i32
  %s2 = alloca i32
  %s3 = alloca i32
  %s4 = alloca i32
  %s5 = alloca i32
  %s6 = alloca i32
  %m1 = select i1 %c, ptr %s0, ptr %s1
  %m2 = select i1 %c, ptr %m1, ptr %s2
  %m3 = select i1 %c, ptr %m2, ptr %s3
  %m4 = select i1 %c, ptr %m3, ptr %s4
  %m5 = select i1 %c, ptr %m4, ptr %s5
  %any = select i1 %c, ptr %m5, ptr %s6
  store i32 0, ptr %any
  store i32 0, ptr %p
  ret void
}

; A pointer is followed through 24 merges.
; CHECK-LABEL: Function: long_chain_of_selects:
; CHECK: NoAlias: i32* %any, i32* %p
define void @long_chain_of_selects(i1 %c, ptr %p) {
  %a = alloca i32
  %b = alloca i32
  %m1 = select i1 %c, ptr %a, ptr %b
  %m2 = select i1 %c, ptr %m1, ptr %b
  %m3 = select i1 %c, ptr %m2, ptr %b
  %m4 = select i1 %c, ptr %m3, ptr %b
  %m5 = select i1 %c, ptr %m4, ptr %b
  %m6 = select i1 %c, ptr %m5, ptr %b
  %m7 = select i1 %c, ptr %m6, ptr %b
  %m8 = select i1 %c, ptr %m7, ptr %b
  %m9 = select i1 %c, ptr %m8, ptr %b
  %m10 = select i1 %c, ptr %m9, ptr %b
  %m11 = select i1 %c, ptr %m10, ptr %b
  %m12 = select i1 %c, ptr %m11, ptr %b
  %m13 = select i1 %c, ptr %m12, ptr %b
  %m14 = select i1 %c, ptr %m13, ptr %b
  %m15 = select i1 %c, ptr %m14, ptr %b
  %m16 = select i1 %c, ptr %m15, ptr %b
  %m17 = select i1 %c, ptr %m16, ptr %b
  %m18 = select i1 %c, ptr %m17, ptr %b
  %m19 = select i1 %c, ptr %m18, ptr %b
  %m20 = select i1 %c, ptr %m19, ptr %b
  %m21 = select i1 %c, ptr %m20, ptr %b
  %m22 = select i1 %c, ptr %m21, ptr %b
  %m23 = select i1 %c, ptr %m22, ptr %b
  %any = select i1 %c, ptr %m23, ptr %b
  store i32 0, ptr %any
  store i32 0, ptr %p
  ret void
}
