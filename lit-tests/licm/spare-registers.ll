; RUN: opt -S -passes='licm<spare-registers>' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes=licm %s | FileCheck %s --check-prefix=OFF

declare i1 @next() memory(inaccessiblemem: readwrite)
declare void @use(ptr captures(none))

; CHECK-LABEL: @leaves_store_that_may_seldom_run(
; CHECK-NOT: load
; CHECK: failed:
; CHECK-NEXT: store i32 1
; OFF-LABEL: @leaves_store_that_may_seldom_run(
; OFF: load i32
; OFF: failed:
; OFF-NEXT: br label
define void @leaves_store_that_may_seldom_run() {
entry:
  %status = alloca i32
  call void @use(ptr %status)
  br label %loop
loop:
  %fails = call i1 @next()
  br i1 %fails, label %failed, label %latch
failed:
  store i32 1, ptr %status
  br label %latch
latch:
  %again = call i1 @next()
  br i1 %again, label %loop, label %done
done:
  call void @use(ptr %status)
  ret void
}

; CHECK-LABEL: @sinks_store_that_always_runs(
; CHECK: done:
; CHECK-NEXT: store i32 1
define void @sinks_store_that_always_runs() {
entry:
  %status = alloca i32
  br label %loop
loop:
  store i32 1, ptr %status
  %again = call i1 @next()
  br i1 %again, label %loop, label %done
done:
  call void @use(ptr %status)
  ret void
}
