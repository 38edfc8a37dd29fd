; RUN: opt -S -passes=function-attrs %s | FileCheck %s

declare void @may_throw()

; CHECK: @sets_on_every_path({{.*}} initializes((0, 4)) %p
define void @sets_on_every_path(ptr %p) {
  call void @may_throw()
  store i32 1, ptr %p
  ret void
}

; CHECK: @reads_first(ptr captures(none) %p)
define void @reads_first(ptr %p) {
  load i32, ptr %p
  store i32 1, ptr %p
  ret void
}

; LICM may load these bytes and store them back, and a caller that catches would then find poison in them.
; CHECK: @may_be_written_back(ptr noalias writable writeonly captures(none) dereferenceable(4) %p)
define void @may_be_written_back(ptr noalias writable dereferenceable(4) %p) {
  call void @may_throw()
  store i32 1, ptr %p
  ret void
}

; CHECK: @fresh_slot({{.*}} initializes((0, 8)) %r
define internal void @fresh_slot(ptr noalias writable dead_on_unwind sret(i64) %r) {
  store i32 1, ptr %r
  ret void
}

; CHECK: @used_slot({{.*}} initializes((0, 4)) %r
define internal void @used_slot(ptr noalias writable dead_on_unwind sret(i64) %r) {
  store i32 1, ptr %r
  ret void
}

; CHECK: @slot_with_two_names({{.*}} initializes((0, 4)) %r
define internal void @slot_with_two_names(ptr sret(i64) %r, ptr %rest) {
  store i32 1, ptr %r
  store i32 2, ptr %rest
  ret void
}

define void @caller() {
  %a = alloca i64
  %b = alloca i64
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @fresh_slot(ptr sret(i64) %a)
  call void @used_slot(ptr sret(i64) %a)
  %rest = getelementptr i8, ptr %b, i64 4
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @slot_with_two_names(ptr sret(i64) %b, ptr %rest)
  ret void
}
