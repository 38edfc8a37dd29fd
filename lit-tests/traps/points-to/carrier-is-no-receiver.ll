; An aggregate holds several pointers at once, so a context may not give it only one of its targets.
; RUN: opt -S -passes='require<points-to>,gvn' -points-to-context=object:1 %s | lli | FileCheck %s
; CHECK: {{^}}2{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@cell = internal global ptr @old
@old = internal global ptr null
@new = internal global ptr null
@mark = internal global i32 0

define internal void @assign({ ptr, ptr } %pair) {
  %to = extractvalue { ptr, ptr } %pair, 0
  %from = extractvalue { ptr, ptr } %pair, 1
  store ptr %from, ptr %to
  ret void
}

define i32 @main() {
  %half = insertvalue { ptr, ptr } poison, ptr @cell, 0
  %pair = insertvalue { ptr, ptr } %half, ptr @new, 1
  call void @assign({ ptr, ptr } %pair)
  %p = load ptr, ptr @cell
  store ptr null, ptr @new
  store ptr @mark, ptr %p
  %seen = load ptr, ptr @new
  %is_marked = icmp ne ptr %seen, null
  %v = select i1 %is_marked, i32 2, i32 1
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
