; RUN: opt -S -passes=sroa -verify-each %s | FileCheck %s

; The store through the select is put behind a branch, which cuts the entry block in two.

declare void @use(ptr)

; CHECK-LABEL: @moves_ordinary_call(
; CHECK: br i1
; CHECK: call void @use
define i32 @moves_ordinary_call(i1 %c, ptr %other) {
  %slot = alloca i32
  %kept = alloca ptr
  %p = select i1 %c, ptr %slot, ptr %other
  store i32 1, ptr %p
  call void @use(ptr %kept)
  %v = load i32, ptr %slot
  ret i32 %v
}

; CHECK-LABEL: @keeps_convergence_entry(
; CHECK: call token
; CHECK: br i1
define i32 @keeps_convergence_entry(i1 %c, ptr %other) convergent {
  %slot = alloca i32
  %kept = alloca ptr
  %p = select i1 %c, ptr %slot, ptr %other
  store i32 1, ptr %p
  %token = call token @llvm.experimental.convergence.entry()
  %v = load i32, ptr %slot
  ret i32 %v
}

; CHECK-LABEL: @keeps_gcroot(
; CHECK: call void @llvm.gcroot
; CHECK: br i1
define i32 @keeps_gcroot(i1 %c, ptr %other) gc "shadow-stack" {
  %slot = alloca i32
  %kept = alloca ptr
  %p = select i1 %c, ptr %slot, ptr %other
  store i32 1, ptr %p
  call void @llvm.gcroot(ptr %kept, ptr null)
  %v = load i32, ptr %slot
  ret i32 %v
}

; CHECK-LABEL: @keeps_localescape_and_its_cast(
; CHECK: getelementptr
; CHECK-NEXT: @llvm.localescape
; CHECK: br i1
define i32 @keeps_localescape_and_its_cast(i1 %c, ptr %other) {
  %slot = alloca i32
  %kept = alloca ptr
  %p = select i1 %c, ptr %slot, ptr %other
  store i32 1, ptr %p
  %start = getelementptr i8, ptr %kept, i64 0
  call void (...) @llvm.localescape(ptr %start)
  %v = load i32, ptr %slot
  ret i32 %v
}

; The heart of a cycle must dominate all of it, so it stays in the header.
; CHECK-LABEL: @keeps_convergence_loop(
; CHECK: loop:
; CHECK-NOT: br
; CHECK: @llvm.experimental.convergence.loop
define i32 @keeps_convergence_loop(i1 %c, ptr %other, i1 %again) convergent {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  %slot = alloca i32
  %p = select i1 %c, ptr %slot, ptr %other
  br label %loop
loop:
  store i32 1, ptr %p
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %slot
  ret i32 %v
}
