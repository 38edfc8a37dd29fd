; RUN: opt -S -passes=simplifycfg -verify-each %s | FileCheck %s

declare i1 @use(i32)

; The outer phi has one value only once the inner one has gone.
; CHECK-LABEL: @one_value_round_two_loops(
; CHECK-NOT: phi
; CHECK: call i1 @use(i32 %a)
; CHECK-NOT: phi
; CHECK: ret i32 %a
define i32 @one_value_round_two_loops(i32 %a) {
entry:
  br label %outer
outer:
  %x = phi i32 [ %a, %entry ], [ %y, %latch ]
  %first = call i1 @use(i32 %x)
  br label %inner
inner:
  %y = phi i32 [ %y, %inner ], [ %x, %outer ]
  %again = call i1 @use(i32 %y)
  br i1 %again, label %inner, label %latch
latch:
  br i1 %first, label %outer, label %done
done:
  ret i32 %y
}

; CHECK-LABEL: @two_values(
; CHECK: %x = phi i32 [ %a, %entry ], [ %b, %loop ]
define i32 @two_values(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %a, %entry ], [ %b, %loop ]
  %again = call i1 @use(i32 %x)
  br i1 %again, label %loop, label %done
done:
  ret i32 %x
}
