; RUN: opt -S -passes='gvn' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes='gvn<no-load-pre>' %s | FileCheck %s --check-prefix=OFF

declare void @clobber()
declare void @pause() memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @loads_in_predecessor(
; CHECK: unknown:
; CHECK: load i32
; CHECK: phi i32
; CHECK-NOT: load
; OFF-LABEL: @loads_in_predecessor(
; OFF: join:
; OFF: load i32
define i32 @loads_in_predecessor(ptr %p, i1 %c) {
entry:
  br i1 %c, label %known, label %unknown
known:
  store i32 1, ptr %p
  br label %join
unknown:
  call void @clobber()
  br label %join
join:
  call void @pause() nounwind willreturn
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @keeps_load_that_may_not_run(
; CHECK: join:
; CHECK: load i32
; OFF-LABEL: @keeps_load_that_may_not_run(
define i32 @keeps_load_that_may_not_run(ptr %p, i1 %c) {
entry:
  br i1 %c, label %known, label %unknown
known:
  store i32 1, ptr %p
  br label %join
unknown:
  call void @clobber()
  br label %join
join:
  call void @pause() nounwind
  %v = load i32, ptr %p
  ret i32 %v
}
