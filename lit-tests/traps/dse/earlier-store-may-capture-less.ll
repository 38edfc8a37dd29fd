; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes=early-cse -verify-memoryssa %s | FileCheck %s

; The pointer that a store with !captures leaves may not be used as freely as the one that a plain store leaves.

declare void @read(ptr) memory(argmem: read)

; CHECK-LABEL: @later_allows_more(
; CHECK: call void @read
; CHECK-NEXT: store ptr %x, ptr %p
define void @later_allows_more(ptr %p, ptr %x) {
  store ptr %x, ptr %p, !captures !0
  call void @read(ptr %p)
  store ptr %x, ptr %p
  ret void
}

; CHECK-LABEL: @later_allows_less(
; CHECK: call void @read
; CHECK-NEXT: ret void
define void @later_allows_less(ptr %p, ptr %x) {
  store ptr %x, ptr %p
  call void @read(ptr %p)
  store ptr %x, ptr %p, !captures !0
  ret void
}

!0 = !{!"address"}
