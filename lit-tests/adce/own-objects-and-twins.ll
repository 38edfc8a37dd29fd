; Writes and frees go together with their objects only if nothing else needs any object that they may reach.
; RUN: opt -S -passes='require<points-to>,adce' %s | FileCheck %s

declare ptr @malloc(i64)
declare void @free(ptr)

; CHECK-LABEL: define {{.*}}@unused(
; CHECK-NEXT: ret i32 0
define i32 @unused(ptr %other, i1 %c) {
  %head = call ptr @malloc(i64 8)
  %node = call ptr @malloc(i64 4)
  store ptr %node, ptr %head
  %link = load ptr, ptr %head
  store i32 1, ptr %link
  call void @free(ptr %node)
  call void @free(ptr %head)
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@read(
; CHECK: store i32 1
; CHECK: @free(ptr %node)
define i32 @read(ptr %other, i1 %c) {
  %head = call ptr @malloc(i64 8)
  %node = call ptr @malloc(i64 4)
  store ptr %node, ptr %head
  %link = load ptr, ptr %head
  store i32 1, ptr %link
  %v = load i32, ptr %node
  call void @free(ptr %node)
  call void @free(ptr %head)
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@may_be_the_callers(
; CHECK: store i32 1
define i32 @may_be_the_callers(ptr %other, i1 %c) {
  %head = call ptr @malloc(i64 8)
  %node = call ptr @malloc(i64 4)
  %either = select i1 %c, ptr %node, ptr %other
  store ptr %either, ptr %head
  %link = load ptr, ptr %head
  store i32 1, ptr %link
  call void @free(ptr %node)
  call void @free(ptr %head)
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@volatile(
; CHECK: store volatile i32 1
define i32 @volatile(ptr %other, i1 %c) {
  %head = call ptr @malloc(i64 8)
  %node = call ptr @malloc(i64 4)
  store ptr %node, ptr %head
  %link = load ptr, ptr %head
  store volatile i32 1, ptr %link
  call void @free(ptr %node)
  call void @free(ptr %head)
  ret i32 0
}
