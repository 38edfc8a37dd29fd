; RUN: opt -S -passes=sccp -verify-each %s | FileCheck %s

; CHECK-LABEL: @never_changes(
; CHECK: ret i32 1
; CHECK-LABEL: @changes(
; CHECK: ret i32 %y
define i32 @never_changes(i1 %more) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %next ]
  %same = icmp eq i32 %x, 1
  br i1 %same, label %next, label %change
change:
  %other = add i32 %x, 2
  br label %next
next:
  %y = phi i32 [ %x, %loop ], [ %other, %change ]
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}
define i32 @changes(i1 %more) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 0, %entry ], [ %y, %next ]
  %same = icmp eq i32 %x, 1
  br i1 %same, label %next, label %change
change:
  %other = add i32 %x, 2
  br label %next
next:
  %y = phi i32 [ %x, %loop ], [ %other, %change ]
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}
