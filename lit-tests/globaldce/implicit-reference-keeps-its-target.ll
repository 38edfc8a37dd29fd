; !implicit.ref of a live global keeps what it names.
; RUN: opt -S -passes=globaldce %s | FileCheck %s

; CHECK: @note = internal global
; CHECK: !{ptr @note}

@note = internal global i32 7
define void @f() !implicit.ref !0 {
  ret void
}
!0 = !{ptr @note}
