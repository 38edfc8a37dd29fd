; A store to a block that an allocator wrapper returns stays above a release, since the wrapper's caller may publish it.
; RUN: opt -S -passes='require<points-to>,licm' %s | FileCheck %s
; CHECK-LABEL: define internal void @fill(
; CHECK: store i32
; CHECK: call void @release()

@shared = global ptr null
declare noalias ptr @malloc(i64)

define internal void @release() noinline nounwind willreturn {
  fence release
  ret void
}

define internal void @fill(ptr captures(none) %p, i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  call void @release()
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define internal ptr @make(i32 %n) noinline {
  %p = call ptr @malloc(i64 4)
  call void @fill(ptr %p, i32 %n)
  ret ptr %p
}

define void @publish(i32 %n) {
  %p = call ptr @make(i32 %n)
  store atomic ptr %p, ptr @shared monotonic, align 8
  ret void
}
