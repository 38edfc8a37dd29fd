; An alias cannot point to a declaration, so a lent body and its alias go together, or stay together.
; RUN: opt -S -passes=elim-avail-extern %s -o %t
; RUN: %llvm-opt -passes=verify -disable-output %t
; RUN: FileCheck %s < %t

; CHECK: call void @a()

@a = available_externally alias void (), ptr @h
define available_externally void @h() {
  ret void
}
define void @f() {
  call void @a()
  ret void
}
