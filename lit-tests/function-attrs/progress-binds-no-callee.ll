; RUN: opt -S -passes=function-attrs %s | FileCheck %s

; A `mustprogress` function may call one without the attribute, and that one may run for ever.

declare i1 @may_spin(ptr) nounwind memory(argmem: read)
declare i1 @returns(ptr) nounwind willreturn memory(argmem: read)

; CHECK: Function Attrs: mustprogress nofree nounwind memory(argmem: read)
; CHECK-NEXT: @waits_on_endless_callee(
define void @waits_on_endless_callee(ptr %p) mustprogress {
  br label %loop
loop:
  %again = call i1 @may_spin(ptr %p)
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: Function Attrs: mustprogress nofree nounwind willreturn memory(argmem: read)
; CHECK-NEXT: @ends_its_own_loop(
define void @ends_its_own_loop(ptr %p) mustprogress {
  br label %loop
loop:
  %again = call i1 @returns(ptr %p)
  br i1 %again, label %loop, label %done
done:
  ret void
}
