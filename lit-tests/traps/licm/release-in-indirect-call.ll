; An indirect call may enter a function of this module that holds a release, so a store to a returned block stays above it.
; RUN: opt -S -passes=licm %s | FileCheck %s
; CHECK-LABEL: define internal ptr @make(
; CHECK: store i32
; CHECK: call void %barrier()

@shared = global ptr null
declare noalias ptr @malloc(i64)

define internal void @release() {
  fence release
  ret void
}

define internal ptr @make(ptr %barrier, i32 %n) noinline {
entry:
  %p = call ptr @malloc(i64 4)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void %barrier()
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret ptr %p
}

define void @publish(i32 %n) {
  %p = call ptr @make(ptr @release, i32 %n)
  store atomic ptr %p, ptr @shared monotonic, align 8
  ret void
}
