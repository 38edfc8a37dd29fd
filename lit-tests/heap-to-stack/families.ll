; RUN: opt -S -passes=heap-to-stack %s | FileCheck %s

declare ptr @get(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool"
declare void @put(ptr allocptr) allockind("free") "alloc-family"="pool"
declare void @donate(ptr allocptr) allockind("free") "alloc-family"="cache"

; CHECK-LABEL: @removes_pair_of_one_family(
; CHECK-NOT: {{@get|@put}}
; CHECK: ret void
define void @removes_pair_of_one_family() {
  %p = call ptr @get(i64 8)
  call void @put(ptr %p)
  ret void
}

; CHECK-LABEL: @keeps_pair_of_two_families(
; CHECK: call ptr @get
; CHECK: call void @donate
define void @keeps_pair_of_two_families() {
  %p = call ptr @get(i64 8)
  call void @donate(ptr %p)
  ret void
}
