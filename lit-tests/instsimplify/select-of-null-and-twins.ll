; A pointer that equals null may stand for null, but not the other way round, and not where null is a valid address.
; RUN: opt -S -passes=instsimplify %s | FileCheck %s

; CHECK-LABEL: define {{.*}}@stands_for_null(
; CHECK-NEXT: ret ptr %p
define ptr @stands_for_null(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, null
  %r = select i1 %same, ptr null, ptr %p
  ret ptr %r
}

; CHECK-LABEL: define {{.*}}@null_for_pointer(
; CHECK: ret ptr %r
define ptr @null_for_pointer(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, null
  %r = select i1 %same, ptr %p, ptr null
  ret ptr %r
}

; CHECK-LABEL: define {{.*}}@null_is_valid(
; CHECK: ret ptr %r
define ptr @null_is_valid(ptr %p, ptr %q) null_pointer_is_valid {
  %same = icmp eq ptr %p, null
  %r = select i1 %same, ptr null, ptr %p
  ret ptr %r
}

; CHECK-LABEL: define {{.*}}@two_pointers(
; CHECK: ret ptr %r
define ptr @two_pointers(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %q, ptr %p
  ret ptr %r
}
