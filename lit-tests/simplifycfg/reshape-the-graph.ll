; RUN: opt -S -passes='simplifycfg<speculate-blocks;hoist-common-insts;sink-common-insts;switch-to-lookup>' -verify-each %s | FileCheck %s

; CHECK: constant [3 x i32] [i32 7, i32 3, i32 9]
declare void @a()
declare void @b()

; CHECK-LABEL: @makes_a_select(
; CHECK: select i1 %c
; CHECK-LABEL: @load_may_fault(
; CHECK-NOT: select
; CHECK: phi
define i32 @makes_a_select(i1 %c, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %v = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %v, %then ], [ 0, %entry ]
  ret i32 %r
}
define i32 @load_may_fault(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %v = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %v, %then ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @forms_a_switch(
; CHECK: switch i32 %x
; CHECK-LABEL: @tests_two_values(
; CHECK-NOT: switch
; CHECK: select i1 %first, i1 true, i1 %second
define void @forms_a_switch(i32 %x) {
  %first = icmp eq i32 %x, 1
  br i1 %first, label %yes, label %next
next:
  %second = icmp eq i32 %x, 9
  br i1 %second, label %yes, label %no
yes:
  call void @a()
  ret void
no:
  ret void
}
define void @tests_two_values(i32 %x, i32 %y) {
  %first = icmp eq i32 %x, 1
  br i1 %first, label %yes, label %next
next:
  %second = icmp eq i32 %y, 9
  br i1 %second, label %yes, label %no
yes:
  call void @a()
  ret void
no:
  ret void
}

; CHECK-LABEL: @shares_code(
; CHECK-NEXT: call void @a()
; CHECK: call void @b()
; CHECK: phi i32
; CHECK-NEXT: store
; CHECK-LABEL: @keeps_nomerge_calls(
; CHECK-COUNT-2: call void @a()
define void @shares_code(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @a()
  call void @b()
  store i32 1, ptr %p
  br label %join
right:
  call void @a()
  store i32 2, ptr %p
  br label %join
join:
  ret void
}
define void @keeps_nomerge_calls(i1 %c) {
  br i1 %c, label %left, label %right
left:
  call void @a() nomerge
  br label %join
right:
  call void @a() nomerge
  br label %join
join:
  ret void
}

; CHECK-LABEL: @makes_a_table(
; CHECK-NOT: switch i32
; CHECK: load i32
; CHECK-LABEL: @entry_is_no_constant(
; CHECK: switch i32
define i32 @makes_a_table(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 0, label %zero
                               i32 1, label %one
                               i32 2, label %two ]
zero:
  br label %join
one:
  br label %join
two:
  br label %join
join:
  %r = phi i32 [ 7, %zero ], [ 3, %one ], [ 9, %two ], [ 0, %entry ]
  ret i32 %r
}
define i32 @entry_is_no_constant(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 0, label %zero
                               i32 1, label %one
                               i32 2, label %two ]
zero:
  br label %join
one:
  br label %join
two:
  br label %join
join:
  %r = phi i32 [ 7, %zero ], [ 3, %one ], [ %x, %two ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @drops_only_the_silent_dead_end(
; CHECK-NOT: br i1 %c
; CHECK: br i1 %d
define void @drops_only_the_silent_dead_end(i1 %c, i1 %d) {
  br i1 %c, label %never, label %next
never:
  unreachable
next:
  br i1 %d, label %may_exit, label %done
may_exit:
  call void @a()
  unreachable
done:
  ret void
}
