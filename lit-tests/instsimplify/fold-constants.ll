; RUN: opt -S -passes=instsimplify %s | FileCheck %s

@table = constant { i16, [2 x i8] } { i16 1, [2 x i8] c"\02\03" }
@replaceable = weak constant i32 1

; CHECK-LABEL: @integers(
; CHECK: ret i8 -6{{$}}
define i8 @integers() {
  %a = mul i8 100, 3
  %b = sdiv i8 %a, -4
  %r = ashr i8 %b, 1
  ret i8 %r
}

; CHECK-LABEL: @floats(
; CHECK: ret i32 3{{$}}
define i32 @floats() {
  %a = fdiv double 7.0, 2.0
  %b = fptrunc double %a to float
  %r = fptosi float %b to i32
  ret i32 %r
}

; CHECK-LABEL: @keeps_floats_under_strictfp(
; CHECK: ret double %r{{$}}
define double @keeps_floats_under_strictfp() strictfp {
  %r = fdiv double 1.0, 3.0
  ret double %r
}

; CHECK-LABEL: @vectors(
; CHECK: ret i32 7{{$}}
define i32 @vectors() {
  %a = add <2 x i32> <i32 1, i32 2>, splat (i32 5)
  %b = shufflevector <2 x i32> %a, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %r = extractelement <2 x i32> %b, i32 0
  ret i32 %r
}

; CHECK-LABEL: @intrinsics(
; CHECK: ret i1 true{{$}}
define i1 @intrinsics() {
  %a = call i8 @llvm.ctlz.i8(i8 1, i1 false)
  %b = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %a, i8 19)
  %r = extractvalue { i8, i1 } %b, 1
  ret i1 %r
}

; CHECK-LABEL: @loads_across_fields(
; CHECK: ret i16 512{{$}}
define i16 @loads_across_fields() {
  %p = getelementptr i8, ptr @table, i64 1
  %r = load i16, ptr %p
  ret i16 %r
}

; CHECK-LABEL: @keeps_a_load_that_the_linker_may_change(
; CHECK: ret i32 %r{{$}}
define i32 @keeps_a_load_that_the_linker_may_change() {
  %r = load i32, ptr @replaceable
  ret i32 %r
}
