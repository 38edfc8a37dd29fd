; RUN: opt -S -passes=licm -verify-each %s | FileCheck %s
; RUN: opt -S -passes=lcssa,licm -verify-each %s | FileCheck %s

declare void @may_throw()
declare void @release(ptr)
declare i32 @__CxxFrameHandler3(...)

; CHECK-LABEL: @sinks_below_pad(
; CHECK: cleanuppad
; CHECK: getelementptr
define void @sinks_below_pad(ptr %p) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %element = getelementptr i8, ptr %p, i64 %i
  invoke void @may_throw() to label %latch unwind label %cleanup
latch:
  %next = add i64 %i, 1
  br label %loop
cleanup:
  %pad = cleanuppad within none []
  call void @release(ptr %element) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
}

; CHECK-LABEL: @keeps_argument_of_pad(
; CHECK: getelementptr
; CHECK: cleanuppad
define void @keeps_argument_of_pad(ptr %p) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %element = getelementptr i8, ptr %p, i64 %i
  invoke void @may_throw() to label %latch unwind label %cleanup
latch:
  %next = add i64 %i, 1
  br label %loop
cleanup:
  %pad = cleanuppad within none [ptr %element]
  call void @release(ptr %element) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
}
