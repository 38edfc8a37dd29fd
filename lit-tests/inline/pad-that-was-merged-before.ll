; The first inlining gives %e a phi, which simplifycfg removes again. The second has to pass on %e, and not that phi.
; RUN: opt -S -passes='cgscc(inline,sroa,simplifycfg,inline)' %s -o %t
; RUN: %llvm-opt -passes=verify -disable-output %t
; RUN: FileCheck %s < %t

; CHECK-LABEL: define void @f(
; CHECK-NOT: badref

declare void @t()
declare void @c() nounwind
declare void @u({ptr,i32}) nounwind
declare i32 @pers(...)
define internal void @one(i1 %x) personality ptr @pers {
  br i1 %x, label %a, label %ok
a:
  invoke void @t() to label %ok unwind label %p
ok:
  ret void
p:
  %e = landingpad {ptr,i32} cleanup
  call void @c()
  resume {ptr,i32} %e
}
define internal void @two() personality ptr @pers {
  invoke void @t() to label %ok unwind label %p
ok:
  ret void
p:
  %e = landingpad {ptr,i32} cleanup
  call void @c()
  resume {ptr,i32} %e
}
define void @f() personality ptr @pers {
  %s = alloca ptr
  %b = alloca i1
  store ptr @two, ptr %s
  store i1 false, ptr %b
  %x = load i1, ptr %b
  invoke void @one(i1 %x) to label %n unwind label %p
n:
  invoke void @t() to label %ok unwind label %p
ok:
  ret void
p:
  %e = landingpad {ptr,i32} cleanup
  %g = load ptr, ptr %s
  invoke void %g() to label %n2 unwind label %p2
n2:
  invoke void @t() to label %ok unwind label %p2
p2:
  %v = phi {ptr,i32} [%e, %p], [zeroinitializer, %n2]
  %e2 = landingpad {ptr,i32} cleanup
  call void @u({ptr,i32} %v)
  resume {ptr,i32} %e2
}
