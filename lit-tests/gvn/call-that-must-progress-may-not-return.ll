; A `mustprogress` function may call an endless one that lacks the attribute, and the program is well defined.
; RUN: opt -S -passes=gvn %s | FileCheck %s
; RUN: opt -S -passes=adce %s | FileCheck %s

declare void @progresses() mustprogress nounwind memory(none)
declare void @returns() willreturn nounwind memory(none)

; CHECK-LABEL: define void @calls_both(
; CHECK-NEXT: call void @progresses
; CHECK-NEXT: ret void
define void @calls_both() {
  call void @progresses()
  call void @returns()
  ret void
}
