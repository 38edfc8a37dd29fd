; RUN: opt -S -passes=simple-loop-unswitch -verify-each %s | FileCheck %s
; RUN: opt -S -passes='simple-loop-unswitch<nontrivial>' -verify-each %s | FileCheck %s --check-prefix=COPY

declare void @pure() memory(none) nounwind willreturn
declare void @effect()

; CHECK-LABEL: @moves_the_exit(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1 %stop
; CHECK-LABEL: @effect_comes_first(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %loop
; COPY-LABEL: @effect_comes_first(
; COPY: freeze i1 %stop
define void @moves_the_exit(i1 %stop) {
entry:
  br label %loop
loop:
  call void @pure()
  br i1 %stop, label %done, label %body
body:
  call void @effect()
  br label %loop
done:
  ret void
}
define void @effect_comes_first(i1 %stop) {
entry:
  br label %loop
loop:
  call void @effect()
  br i1 %stop, label %done, label %body
body:
  call void @effect()
  br label %loop
done:
  ret void
}
