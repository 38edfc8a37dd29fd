; The call that makes this iteration's object reads the one that it made in the last.
; RUN: opt -S -passes=dse %s | FileCheck %s

declare noalias ptr @clone(ptr readonly captures(none)) nounwind

; CHECK-LABEL: @chain(
; CHECK: store i32 1, ptr %new
define void @chain(ptr %first, i1 %again) {
entry:
  br label %loop
loop:
  %old = phi ptr [ %first, %entry ], [ %new, %loop ]
  %new = call ptr @clone(ptr %old)
  store i32 1, ptr %new
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @no_chain(
; CHECK-NOT: store
; CHECK: ret void
define void @no_chain(ptr %first, i1 %again) {
entry:
  br label %loop
loop:
  %new = call ptr @clone(ptr %first)
  store i32 1, ptr %new
  br i1 %again, label %loop, label %done
done:
  ret void
}
