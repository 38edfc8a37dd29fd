; The callee is large unless its flag is known to be clear: from a constant, or from a store that MemorySSA finds.
; RUN: opt -S -passes='cgscc(inline)' -verify-each -pass-remarks-missed=inline %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t

declare void @work(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)

define void @maybe(ptr %flag, i1 %also) {
  %set = load i1, ptr %flag
  %both = and i1 %set, %also
  br i1 %both, label %slow, label %done
slow:
  call void @work(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  call void @work(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  call void @work(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  call void @work(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @constant_argument(
; CHECK-NOT: call
; CHECK-LABEL: @stored_just_before(
; CHECK-NOT: @maybe
; CHECK-LABEL: @store_may_be_overwritten(
; CHECK: call void @maybe
; WHY: the copy would be too large
define void @constant_argument(ptr %p) {
  call void @maybe(ptr %p, i1 false)
  ret void
}
define void @stored_just_before(ptr %p, i1 %c) {
  store i1 false, ptr %p
  call void @maybe(ptr %p, i1 %c)
  ret void
}
define void @store_may_be_overwritten(ptr %p, ptr %q, i1 %c) {
  store i1 false, ptr %p
  store i1 true, ptr %q
  call void @maybe(ptr %p, i1 %c)
  ret void
}
