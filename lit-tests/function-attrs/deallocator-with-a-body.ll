; A program's own `free` gains no attribute from its body. The same body under another name does.
; RUN: opt -S -passes=function-attrs %s | FileCheck %s
; CHECK: define void @free(ptr %p) {
; CHECK: define void @_ZdaPvRKSt9nothrow_t(ptr %p, ptr %tag) {
; CHECK: define void @wrapper(ptr %p)
; CHECK: define void @ignore(ptr readnone captures(none) %p)

define void @free(ptr %p) {
  ret void
}
define void @_ZdaPvRKSt9nothrow_t(ptr %p, ptr %tag) {
  ret void
}
define void @wrapper(ptr %p) {
  call void @free(ptr %p)
  ret void
}
define void @ignore(ptr %p) {
  ret void
}
