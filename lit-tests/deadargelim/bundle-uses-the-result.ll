; The bundle passes the call's result to another function, so the result is in use.
; RUN: opt -S -passes=deadargelim %s | FileCheck %s

; CHECK: define internal ptr @g(

declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare ptr @make()
define internal ptr @g() noinline {
  %r = call ptr @make()
  ret ptr %r
}
define void @f() {
  %r = call ptr @g() [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  ret void
}
