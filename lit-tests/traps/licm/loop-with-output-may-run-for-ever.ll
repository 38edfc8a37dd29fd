; `mustprogress` lets a loop run for ever as long as it prints, so the load behind it may never run.
; RUN: opt -S -passes=licm %s | FileCheck %s

declare void @print(i32) nounwind willreturn memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @behind_printing_loop(
; CHECK: latch:
; CHECK-NEXT: load
define i32 @behind_printing_loop(ptr noalias %p, i1 %waits, i1 %again) mustprogress {
entry:
  br label %outer
outer:
  br label %inner
inner:
  call void @print(i32 0)
  br i1 %waits, label %inner, label %latch
latch:
  %value = load i32, ptr %p
  call void @print(i32 %value)
  br i1 %again, label %outer, label %done
done:
  ret i32 0
}

; CHECK-LABEL: @behind_silent_loop(
; CHECK: entry:
; CHECK-NEXT: load
define i32 @behind_silent_loop(ptr noalias %p, i1 %waits, i1 %again) mustprogress {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %waits, label %inner, label %latch
latch:
  %value = load i32, ptr %p
  call void @print(i32 %value)
  br i1 %again, label %outer, label %done
done:
  ret i32 0
}
