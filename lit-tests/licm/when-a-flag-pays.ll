; RUN: opt -S -passes='licm<flagged-stores>' -verify-memoryssa %s | FileCheck %s
; RUN: opt -disable-output -passes='licm<flagged-stores>' -pass-remarks=licm %s 2>&1 | FileCheck %s --check-prefix=WHY

@flag = global i32 0
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn

; WHY: licm in small_loop: {{.*}}: locations promoted with a flag for their stores

; A flag lets a conditional store sink with no load, and with the alignment that it stated.
; CHECK-LABEL: @small_loop(
; CHECK-NOT: load i32
; CHECK: then:
; CHECK-NOT: store
; CHECK: exit:
; CHECK: store i32 %{{.*}}, ptr %p, align 4
define void @small_loop(ptr noalias %p, i32 %x) {
entry:
  br label %loop
loop:
  %s = load volatile i32, ptr @flag
  %c = icmp eq i32 %s, 1
  br i1 %c, label %then, label %latch
then:
  store i32 %x, ptr %p
  br label %latch
latch:
  %r = load volatile i32, ptr @flag
  %more = icmp eq i32 %r, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A store that is seldom made costs less than the flag.
; CHECK-LABEL: @rare_store(
; CHECK: then:
; CHECK-NEXT: store i32 %x
define void @rare_store(ptr noalias %p, i32 %x) {
entry:
  br label %loop
loop:
  %s = load volatile i32, ptr @flag
  %c = icmp eq i32 %s, 1
  br i1 %c, label %then, label %latch, !prof !{!"branch_weights", i32 1, i32 1000}
then:
  store i32 %x, ptr %p
  br label %latch
latch:
  %r = load volatile i32, ptr @flag
  %more = icmp eq i32 %r, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Across a call, the flag and the value would take saved registers.
; CHECK-LABEL: @loop_with_call(
; CHECK: then:
; CHECK-NEXT: store i32 %x
define void @loop_with_call(ptr noalias %p, i32 %x) {
entry:
  br label %loop
loop:
  %s = load volatile i32, ptr @flag
  %c = icmp eq i32 %s, 1
  br i1 %c, label %then, label %latch
then:
  store i32 %x, ptr %p
  br label %latch
latch:
  %b = call i1 @again()
  %r = load volatile i32, ptr @flag
  %more = icmp eq i32 %r, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Each exit needs a branch, and three are too many.
; CHECK-LABEL: @three_exits(
; CHECK: then:
; CHECK-NEXT: store i32 %x
define void @three_exits(ptr noalias %p, i32 %x) {
entry:
  br label %loop
loop:
  %s = load volatile i32, ptr @flag
  %c = icmp eq i32 %s, 1
  br i1 %c, label %then, label %latch
then:
  store i32 %x, ptr %p
  br label %latch
latch:
  switch i32 %s, label %last [ i32 2, label %second i32 3, label %third ]
last:
  %r = load volatile i32, ptr @flag
  %more = icmp eq i32 %r, 0
  br i1 %more, label %loop, label %exit
second:
  ret void
third:
  ret void
exit:
  ret void
}

; A large loop has no registers to spare.
; CHECK-LABEL: @many_blocks(
; CHECK: then:
; CHECK-NEXT: store i32 %x
define void @many_blocks(ptr noalias %p, i32 %x) {
entry:
  br label %loop
loop:
  %s = load volatile i32, ptr @flag
  %c = icmp eq i32 %s, 1
  br i1 %c, label %then, label %latch
then:
  store i32 %x, ptr %p
  br label %latch
latch:
  br label %b0
b0:
  br label %b1
b1:
  br label %b2
b2:
  br label %b3
b3:
  br label %b4
b4:
  br label %b5
b5:
  br label %b6
b6:
  br label %b7
b7:
  br label %b8
b8:
  br label %b9
b9:
  br label %b10
b10:
  br label %b11
b11:
  br label %b12
b12:
  br label %b13
b13:
  br label %b14
b14:
  %r = load volatile i32, ptr @flag
  %more = icmp eq i32 %r, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
