; RUN: opt -S -passes=gvn -verify-each %s | FileCheck %s

declare void @may_throw() memory(none)
declare i32 @__CxxFrameHandler3(...)

; CHECK-LABEL: @selects_after_cleanuppad(
; CHECK: dispatch:
; CHECK-NEXT: %inner = cleanuppad
; CHECK: cleanup:
; CHECK-NEXT: %v = phi
define void @selects_after_cleanuppad(ptr noalias %p, ptr noalias %q, i1 %c) personality ptr @__CxxFrameHandler3 {
entry:
  store i32 1, ptr %p
  store i32 2, ptr %q
  %chosen = select i1 %c, ptr %p, ptr %q
  invoke void @may_throw() to label %done unwind label %dispatch
dispatch:
  %inner = cleanuppad within none []
  invoke void @may_throw() [ "funclet"(token %inner) ] to label %handler unwind label %cleanup
handler:
  store i32 7, ptr %chosen
  invoke void @may_throw() [ "funclet"(token %inner) ] to label %never unwind label %cleanup
never:
  unreachable
cleanup:
  %outer = cleanuppad within none []
  %v = load i32, ptr %chosen
  store volatile i32 %v, ptr %p
  cleanupret from %outer unwind to caller
done:
  ret void
}

; CHECK-LABEL: @puts_nothing_before_catchswitch(
; CHECK: dispatch:
; CHECK-NEXT: %switch = catchswitch
; CHECK: cleanup:
; CHECK-NEXT: %outer = cleanuppad
define void @puts_nothing_before_catchswitch(ptr noalias %p, ptr noalias %q, i1 %c) personality ptr @__CxxFrameHandler3 {
entry:
  store i32 1, ptr %p
  store i32 2, ptr %q
  %chosen = select i1 %c, ptr %p, ptr %q
  invoke void @may_throw() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %inner = catchpad within %switch [ptr null, i32 64, ptr null]
  store i32 7, ptr %chosen
  invoke void @may_throw() [ "funclet"(token %inner) ] to label %never unwind label %cleanup
never:
  unreachable
cleanup:
  %outer = cleanuppad within none []
  %v = load i32, ptr %chosen
  store volatile i32 %v, ptr %p
  cleanupret from %outer unwind to caller
done:
  ret void
}
