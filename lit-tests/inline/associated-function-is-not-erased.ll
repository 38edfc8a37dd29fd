; !associated has to name a global, so a function that it names outlives its last call.
; RUN: opt -S -passes=inline %s | FileCheck %s

; CHECK-NOT: !{null}

@count = global i32 0, section "counters", !associated !0
define internal void @h() {
  store volatile i32 1, ptr @count
  ret void
}
define void @f() {
  call void @h()
  ret void
}
!0 = !{ptr @h}
