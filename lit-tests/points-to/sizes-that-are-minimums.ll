; A store beyond the declared size of an object replaces nothing within it, unless that size is final.
; RUN: opt -disable-output -passes='print<points-to>' -aa-pipeline=sfs-aa %s 2>&1 | FileCheck %s

@a = internal global i32 0
@b = internal global i32 0
@weak = weak global ptr null
@common = common global ptr null
@final = global ptr null
declare noalias ptr @at_least(i64) allockind("alloc,uninitialized") allocsize(0)

; CHECK-LABEL: Function: main
; CHECK-DAG: %of_weak -> {{{.*}}@a
; CHECK-DAG: %of_common -> {{{.*}}@a
; CHECK-DAG: %of_block -> {{{.*}}@a
; CHECK-DAG: %of_final -> {@b}
define i32 @main() norecurse {
  %block = call ptr @at_least(i64 8)
  store ptr @a, ptr %block
  %next = getelementptr ptr, ptr %block, i64 1
  store ptr @b, ptr %next
  %of_block = load ptr, ptr %block
  store ptr @a, ptr @weak
  store ptr @b, ptr getelementptr (ptr, ptr @weak, i64 1)
  %of_weak = load ptr, ptr @weak
  store ptr @a, ptr @common
  store ptr @b, ptr getelementptr (ptr, ptr @common, i64 1)
  %of_common = load ptr, ptr @common
  store ptr @a, ptr @final
  store ptr @b, ptr @final
  %of_final = load ptr, ptr @final
  ret i32 0
}
