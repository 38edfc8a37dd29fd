; RUN: opt -disable-output -passes='print<shape>' %s 2>&1 | FileCheck %s
; RUN: opt -disable-output -aa-pipeline=basic-aa,shape-aa -passes=aa-eval -print-all-alias-modref-info %s 2>&1 \
; RUN:   | FileCheck --check-prefix=ALIAS %s

declare noalias ptr @malloc(i64)
declare void @unknown(ptr)
declare i1 @more()

; A node is its value, then its next pointer.
define internal ptr @push(ptr %head) {
  %node = call ptr @malloc(i64 16)
  %field = getelementptr i8, ptr %node, i64 8
  store ptr %head, ptr %field
  ret ptr %node
}

define internal ptr @build() {
entry:
  br label %loop
loop:
  %head = phi ptr [ null, %entry ], [ %longer, %loop ]
  %longer = call ptr @push(ptr %head)
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret ptr %longer
}

define internal ptr @reverse(ptr %list) {
entry:
  br label %loop
loop:
  %done = phi ptr [ null, %entry ], [ %node, %loop ]
  %node = phi ptr [ %list, %entry ], [ %next, %loop ]
  %field = getelementptr i8, ptr %node, i64 8
  %next = load ptr, ptr %field
  store ptr %done, ptr %field
  %end = icmp eq ptr %next, null
  br i1 %end, label %exit, label %loop
exit:
  ret ptr %node
}

; CHECK-LABEL: function: walks_reversed_list
; CHECK: %reversed: acyclic and unshared
; ALIAS-LABEL: Function: walks_reversed_list
; ALIAS: NoAlias: i64* %next, i64* %node
define void @walks_reversed_list() {
entry:
  %list = call ptr @build()
  %reversed = call ptr @reverse(ptr %list)
  br label %loop
loop:
  %node = phi ptr [ %reversed, %entry ], [ %next, %loop ]
  %field = getelementptr i8, ptr %node, i64 8
  %next = load ptr, ptr %field
  store i64 1, ptr %node
  store i64 2, ptr %next
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: function: walks_ring
; CHECK: %next: unshared, may be cyclic
; ALIAS-LABEL: Function: walks_ring
; ALIAS: MayAlias: i64* %next, i64* %node
define void @walks_ring() {
  %node = call ptr @push(ptr null)
  %field = getelementptr i8, ptr %node, i64 8
  store ptr %node, ptr %field
  %next = load ptr, ptr %field
  store i64 1, ptr %node
  store i64 2, ptr %next
  ret void
}

; CHECK-LABEL: function: shares_a_tail
; CHECK: %second: may be shared or cyclic
; ALIAS-LABEL: Function: shares_a_tail
; ALIAS: MayAlias: i64* %x, i64* %y
define void @shares_a_tail() {
  %tail = call ptr @build()
  %first = call ptr @push(ptr %tail)
  %second = call ptr @push(ptr %tail)
  %first.field = getelementptr i8, ptr %first, i64 8
  %second.field = getelementptr i8, ptr %second, i64 8
  %x = load ptr, ptr %first.field
  %y = load ptr, ptr %second.field
  store i64 1, ptr %x
  store i64 2, ptr %y
  ret void
}

; CHECK-LABEL: function: gives_list_away
; CHECK: %next: unknown
; ALIAS-LABEL: Function: gives_list_away
; ALIAS: MayAlias: i64* %next, i64* %node
define void @gives_list_away() {
  %node = call ptr @build()
  call void @unknown(ptr %node)
  %field = getelementptr i8, ptr %node, i64 8
  %next = load ptr, ptr %field
  store i64 1, ptr %node
  store i64 2, ptr %next
  ret void
}
