; RUN: opt -S -passes=licm -verify-memoryssa %s | FileCheck %s

; A store that precedes every exit may still never run, so the preheader's load cannot take its alignment.

declare void @may_exit() nounwind memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @may_stop_first(
; CHECK: %p.promoted = load <4 x i32>, ptr %p, align 1{{$}}
define void @may_stop_first(ptr dereferenceable(16) %p, i1 %again) {
entry:
  br label %loop
loop:
  call void @may_exit()
  %old = load <4 x i32>, ptr %p, align 16
  %new = add <4 x i32> %old, splat (i32 1)
  store <4 x i32> %new, ptr %p, align 16
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_stop_later(
; CHECK: %p.promoted = load <4 x i32>, ptr %p, align 16{{$}}
define void @may_stop_later(ptr dereferenceable(16) %p, i1 %again) {
entry:
  br label %loop
loop:
  %old = load <4 x i32>, ptr %p, align 16
  %new = add <4 x i32> %old, splat (i32 1)
  store <4 x i32> %new, ptr %p, align 16
  call void @may_exit()
  br i1 %again, label %loop, label %done
done:
  ret void
}
