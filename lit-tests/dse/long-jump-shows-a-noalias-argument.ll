; `nounwind` does not rule out `longjmp`, after which the caller reads what a `noalias` argument points to.
; RUN: opt -S -passes=dse,licm,memcpyopt %s | FileCheck %s --check-prefixes=CHECK,JUMPS
; RUN: sed s/longjmp/abandon/ %s | opt -S -passes=dse,licm,memcpyopt | FileCheck %s --check-prefixes=CHECK,PLAIN

declare void @longjmp(ptr, i32) noreturn nounwind
declare void @step() nounwind
declare void @returns() nounwind willreturn
declare void @fill(ptr captures(none) writeonly) nounwind

; CHECK-LABEL: @overwrites(
; JUMPS-NEXT: store i32 7
; CHECK-NEXT: call void @step
define void @overwrites(ptr noalias %p) {
  store i32 7, ptr %p
  call void @step()
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: @overwrites_for_certain(
; CHECK-NEXT: call void @returns
define void @overwrites_for_certain(ptr noalias %p) {
  store i32 7, ptr %p
  call void @returns()
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: @counts(
; CHECK: loop:
; JUMPS: store i32 %i, ptr %p
; PLAIN-NOT: store
; CHECK: call void @step
define void @counts(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void @step()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @fills(
; JUMPS: call void @fill(ptr %temporary)
; PLAIN: call void @fill(ptr %p)
define void @fills(ptr noalias writable dereferenceable(32) %p) {
  %temporary = alloca [32 x i8]
  call void @fill(ptr %temporary)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %temporary, i64 32, i1 false)
  ret void
}
