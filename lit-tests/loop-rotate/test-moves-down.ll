; RUN: opt -S -passes=loop-rotate -verify-each -pass-remarks-missed=loop-rotate %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t

; CHECK-LABEL: @rotates(
; CHECK: icmp slt i32 0, %n
; CHECK-LABEL: @header_must_not_be_copied(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %head
; WHY: the code cannot be copied
define i32 @rotates(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @llvm.sideeffect()
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  ret i32 %i
}
define i32 @header_must_not_be_copied(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @llvm.sideeffect() convergent
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  ret i32 %i
}
