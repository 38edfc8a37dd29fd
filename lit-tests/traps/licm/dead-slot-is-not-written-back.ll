; RUN: opt -S -passes=licm -verify-memoryssa %s | FileCheck %s

; Outside its lifetime a slot may share its bytes with another, which a store at the exit would overwrite.

declare i1 @test()

; CHECK-LABEL: @may_not_have_started(
; CHECK: {{^}}count:
; CHECK: store i32 %new
; CHECK: {{^}}done:
; CHECK-NEXT: ret void
define void @may_not_have_started(i1 %counts) {
entry:
  %slot = alloca i32
  br i1 %counts, label %prepare, label %skip
prepare:
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 0, ptr %slot
  br label %before
skip:
  br label %before
before:
  br label %loop
loop:
  br i1 %counts, label %count, label %latch
count:
  %old = load i32, ptr %slot
  %new = add i32 %old, 1
  store i32 %new, ptr %slot
  br label %latch
latch:
  %again = call i1 @test()
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_have_ended(
; CHECK: {{^}}count:
; CHECK: store i32 %new
; CHECK: {{^}}done:
; CHECK-NEXT: ret void
define void @may_have_ended(i1 %counts) {
entry:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  br i1 %counts, label %prepare, label %skip
prepare:
  store i32 0, ptr %slot
  br label %before
skip:
  call void @llvm.lifetime.end.p0(ptr %slot)
  br label %before
before:
  br label %loop
loop:
  br i1 %counts, label %count, label %latch
count:
  %old = load i32, ptr %slot
  %new = add i32 %old, 1
  store i32 %new, ptr %slot
  br label %latch
latch:
  %again = call i1 @test()
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @alive(
; CHECK: {{^}}done:
; CHECK-NEXT: store i32
define void @alive(i1 %counts) {
entry:
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  br i1 %counts, label %prepare, label %skip
prepare:
  store i32 0, ptr %slot
  br label %before
skip:
  br label %before
before:
  br label %loop
loop:
  br i1 %counts, label %count, label %latch
count:
  %old = load i32, ptr %slot
  %new = add i32 %old, 1
  store i32 %new, ptr %slot
  br label %latch
latch:
  %again = call i1 @test()
  br i1 %again, label %loop, label %done
done:
  ret void
}
