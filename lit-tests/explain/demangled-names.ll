; RUN: opt -disable-output -explain=shapes::Box::area,core::mem::swap,f %s 2>&1 | FileCheck %s --implicit-check-not=other
; RUN: opt -disable-output -explain=_ZNK6shapes3Box4areaEv %s 2>&1 | grep 'stays in `shapes::Box::area`'

; CHECK: stays in `shapes::Box::area`
; CHECK: stays in `core::mem::swap`
; CHECK: stays in `f`
define i8 @_ZNK6shapes3Box4areaEv(ptr %p) { %v = load i8, ptr %p
  ret i8 %v }
define i8 @_ZN4core3mem4swap17h0123456789abcdefE(ptr %p) { %v = load i8, ptr %p
  ret i8 %v }
define i8 @f(ptr %p) { %v = load i8, ptr %p
  ret i8 %v }
define i8 @other(ptr %p) { %v = load i8, ptr %p
  ret i8 %v }
