; RUN: opt -disable-output -passes='print<points-to>' %s 2>&1 | FileCheck %s

@last = internal global ptr null
declare ptr @malloc(i64)

define internal ptr @make() {
  %block = call ptr @malloc(i64 8)
  ret ptr %block
}

define internal ptr @make_and_keep() {
  %block = call ptr @malloc(i64 8)
  store ptr %block, ptr @last
  ret ptr %block
}

; CHECK-LABEL: Function: object_for_each_call
; CHECK-NEXT: %a -> {@object_for_each_call:%a+0}
; CHECK-NEXT: %b -> {@object_for_each_call:%b+0}
define void @object_for_each_call() {
  %a = call ptr @make()
  %b = call ptr @make()
  ret void
}

; CHECK-LABEL: Function: one_object_if_callee_keeps_it
; CHECK-NEXT: %a -> {@make_and_keep:%block}
; CHECK-NEXT: %b -> {@make_and_keep:%block}
define void @one_object_if_callee_keeps_it() {
  %a = call ptr @make_and_keep()
  %b = call ptr @make_and_keep()
  ret void
}
