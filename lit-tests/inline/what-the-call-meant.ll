; RUN: opt -S -passes=always-inline -verify-each %s | %llvm-opt -S -passes=verify | FileCheck %s

declare void @use(ptr)
declare void @may_throw()
declare i32 @personality(...)

define internal void @copy(ptr noalias %to, ptr %from) alwaysinline {
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  ret void
}

; CHECK-LABEL: @each_copy_has_its_own_scope(
; CHECK: scope.decl(metadata [[FIRST:![0-9]+]])
; CHECK: load {{.*}} !noalias [[FIRST]]
; CHECK: store {{.*}} !alias.scope [[FIRST]]
; CHECK-NOT: [[FIRST]]{{$}}
; CHECK: ret void
define void @each_copy_has_its_own_scope(ptr %a, ptr %b) {
  call void @copy(ptr %a, ptr %b)
  call void @copy(ptr %b, ptr %a)
  ret void
}

define internal void @gives_away(ptr noalias %to, ptr %box) alwaysinline {
  store ptr %to, ptr %box
  store i32 1, ptr %to
  %back = load ptr, ptr %box
  store i32 2, ptr %back
  ret void
}

; CHECK-LABEL: @loaded_pointer_may_be_the_argument(
; CHECK: store i32 2, ptr %back, align 4{{$}}
define void @loaded_pointer_may_be_the_argument(ptr %a, ptr %b) {
  call void @gives_away(ptr %a, ptr %b)
  ret void
}

define internal void @scribbles(ptr byval(i64) %own) alwaysinline {
  store i64 0, ptr %own
  ret void
}

; CHECK-LABEL: @byval_is_copied(
; CHECK: [[SLOT:%.*]] = alloca i64
; CHECK: memcpy{{.*}} [[SLOT]], ptr align 1 %p, i64 8
; CHECK: store i64 0, ptr [[SLOT]]
define void @byval_is_copied(ptr %p) {
  call void @scribbles(ptr byval(i64) %p)
  ret void
}

define internal void @passes_on(ptr %p) alwaysinline {
  %scratch = alloca i32
  call void @use(ptr %scratch)
  musttail call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @slot_is_marked_and_tail_is_dropped(
; CHECK: lifetime.start.p0(ptr %scratch)
; CHECK: {{^}}  call void @use(ptr %mine)
; CHECK-NEXT: lifetime.end.p0(ptr %scratch)
define void @slot_is_marked_and_tail_is_dropped() {
  %mine = alloca i32
  call void @passes_on(ptr %mine)
  ret void
}

; CHECK-LABEL: @guaranteed_tail_call_stays(
; CHECK: musttail call void @forwards(
define void @guaranteed_tail_call_stays(ptr %p) {
  musttail call void @forwards(ptr %p)
  ret void
}
define void @forwards(ptr %p) alwaysinline {
  musttail call void @use(ptr %p)
  ret void
}

define internal void @cleans_up() alwaysinline personality ptr @personality {
  invoke void @may_throw() to label %ok unwind label %inner
ok:
  call void @may_throw()
  ret void
inner:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; CHECK-LABEL: @exceptions_reach_the_outer_pad(
; CHECK: invoke void @may_throw()
; CHECK-NEXT: unwind label %inner
; CHECK: invoke void @may_throw()
; CHECK-NEXT: unwind label %outer
; CHECK: {{^}}inner:
; CHECK: cleanup
; CHECK-NEXT: catch ptr null
; CHECK-NOT: resume
; CHECK: ret i32 1
define i32 @exceptions_reach_the_outer_pad() personality ptr @personality {
  invoke void @cleans_up() to label %ok unwind label %outer
ok:
  ret i32 0
outer:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}

; CHECK-LABEL: @gains_the_personality() personality ptr @personality
define void @gains_the_personality() {
  call void @cleans_up()
  ret void
}
