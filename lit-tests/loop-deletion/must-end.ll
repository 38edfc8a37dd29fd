; RUN: opt -S -passes=loop-deletion -verify-each -pass-remarks-missed=loop-deletion %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t

; CHECK-LABEL: @deletes(
; CHECK-NOT: load
; CHECK-LABEL: @may_run_for_ever(
; CHECK: load
; WHY: the number of iterations is not known
define void @deletes(ptr %list) mustprogress {
entry:
  br label %loop
loop:
  %p = phi ptr [ %list, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %p
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @may_run_for_ever(ptr %list) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %list, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %p
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  ret void
}
