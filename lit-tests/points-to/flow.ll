; RUN: opt -disable-output -aa-pipeline=sfs-aa -passes='print<points-to>' %s 2>&1 | FileCheck %s
; RUN: opt -disable-output -aa-pipeline=sfs-aa -points-to-context=call:1 -passes='print<points-to>' %s 2>&1 \
; RUN:   | FileCheck --check-prefix=CONTEXT %s

@a = internal global i32 0
@b = internal global i32 0
@slot = internal global ptr null
@array = internal global [2 x ptr] zeroinitializer
@flag = internal global i32 0
declare void @unknown()
declare i32 @personality(...)

define internal void @set(ptr %cell, ptr %value) {
  store ptr %value, ptr %cell
  ret void
}

; CHECK-LABEL: Function: follows_branches
; CHECK: %before -> {@a}
; CHECK: %after -> {@a, @b}
define void @follows_branches(i1 %c) {
  %cell = alloca ptr
  store ptr @a, ptr %cell
  call void @unknown()
  %before = load ptr, ptr %cell
  br i1 %c, label %change, label %join
change:
  store ptr @b, ptr %cell
  br label %join
join:
  %after = load ptr, ptr %cell
  ret void
}

; CHECK-LABEL: Function: forgets_a_global_at_barriers
; CHECK: %plain -> {@a}
; CHECK: %racy -> {@a, @b}
; CHECK: %called_back -> {@a, @b}
; CHECK: %acquired -> {@a, @b}
define void @forgets_a_global_at_barriers() {
  store ptr @b, ptr @slot
  store ptr @a, ptr @slot
  %plain = load ptr, ptr @slot
  %racy = load atomic ptr, ptr @slot unordered, align 8
  call void @unknown()
  %called_back = load ptr, ptr @slot
  store ptr @a, ptr @slot
  %seen = load atomic i32, ptr @flag acquire, align 4
  %acquired = load ptr, ptr @slot
  ret void
}

; CHECK-LABEL: Function: adds_to_an_array
; CHECK: %p -> {@a, @b}
define void @adds_to_an_array(i64 %i) {
  store ptr @a, ptr @array
  %element = getelementptr ptr, ptr @array, i64 %i
  store ptr @b, ptr %element
  %p = load ptr, ptr @array
  ret void
}

; The store to the new frame's slot leaves the older frame's as it was.
; CHECK-LABEL: Function: recurses
; CHECK: %p -> {@a, @b}
define internal void @recurses(ptr %older, i1 %again) {
  %cell = alloca ptr
  br i1 %again, label %deeper, label %last
deeper:
  store ptr @a, ptr %cell
  call void @recurses(ptr %cell, i1 false)
  ret void
last:
  store ptr @b, ptr %cell
  %p = load ptr, ptr %older
  ret void
}

define void @starts_recursion() {
  call void @recurses(ptr null, i1 true)
  ret void
}

define internal void @throws_in_between(ptr %cell) {
  store ptr @b, ptr %cell
  call void @unknown()
  store ptr @a, ptr %cell
  ret void
}

; CHECK-LABEL: Function: catches
; CHECK: %returned -> {@a}
; CHECK: %thrown -> {@a, @b}
define void @catches() personality ptr @personality {
  %cell = alloca ptr
  invoke void @throws_in_between(ptr %cell) to label %done unwind label %pad
done:
  %returned = load ptr, ptr %cell
  ret void
pad:
  %exception = landingpad i32 cleanup
  %thrown = load ptr, ptr %cell
  ret void
}

; CHECK-LABEL: Function: needs_flow_and_context
; CHECK: %first -> {@a, @b}
; CONTEXT-LABEL: Function: needs_flow_and_context
; CONTEXT: %first -> {@a}
; CONTEXT: %second -> {@b}
define void @needs_flow_and_context() {
  %cell = alloca ptr
  call void @set(ptr %cell, ptr @a)
  %first = load ptr, ptr %cell
  call void @set(ptr %cell, ptr @b)
  %second = load ptr, ptr %cell
  ret void
}
