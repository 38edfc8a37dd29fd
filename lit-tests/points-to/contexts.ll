; DEFINE: %{sets} = opt -disable-output -passes='print<points-to>' %s
; RUN: %{sets} 2>&1 | FileCheck --check-prefix=MERGED %s
; RUN: %{sets} -points-to-context=call:2 2>&1 | FileCheck %s
; RUN: %{sets} -points-to-context=object:1 2>&1 | FileCheck %s
; RUN: %{sets} -points-to-context=clone 2>&1 | FileCheck %s
; RUN: %{sets} -points-to-context=summary 2>&1 | FileCheck %s
; RUN: %{sets} -aa-pipeline=demand-aa 2>&1 | FileCheck %s
; RUN: %{sets} -points-to-context=clone -points-to-budget=0 -stats 2>&1 | FileCheck --check-prefix=SPENT %s
; RUN: not %{sets} -points-to-context=call:0 2>&1 | FileCheck --check-prefix=BAD %s
; RUN: rm -rf %t && opt -disable-output -points-to-facts=%t %s
; RUN: cat %t/object.facts %t/value.facts | FileCheck --check-prefix=FACTS %s
; SPENT: functions fallen back
; BAD: expected none, call:K
; FACTS: stack fills_two_boxes %left
; FACTS: put %item

@a = internal global i32 0
@b = internal global i32 0
@setter = internal constant ptr @put

define internal void @put(ptr %box, ptr %item) {
  %field = getelementptr i8, ptr %box, i64 8
  store ptr %item, ptr %field
  ret void
}

define internal void @put_indirectly(ptr %box, ptr %item) {
  %f = load ptr, ptr @setter
  call void %f(ptr %box, ptr %item)
  ret void
}

; A function's own sets are those of all its callers.
; CHECK-LABEL: Function: take
; CHECK: %item -> {@a, @b}
define internal ptr @take(ptr %box) {
  %field = getelementptr i8, ptr %box, i64 8
  %item = load ptr, ptr %field
  ret ptr %item
}

; CHECK-LABEL: Function: fills_two_boxes
; CHECK: %x -> {@a}
; CHECK: %y -> {@b}
; MERGED: %x -> {@a, @b}
define void @fills_two_boxes() {
  %left = alloca { i64, ptr }
  %right = alloca { i64, ptr }
  call void @put_indirectly(ptr %left, ptr @a)
  call void @put_indirectly(ptr %right, ptr @b)
  %x = call ptr @take(ptr %left)
  %y = call ptr @take(ptr %right)
  ret void
}

define internal ptr @second(ptr %receiver, ptr %other) {
  ret ptr %other
}

; CHECK-LABEL: Function: has_null_receiver
; CHECK: %x -> {@a}
define void @has_null_receiver() {
  %x = call ptr @second(ptr null, ptr @a)
  ret void
}
