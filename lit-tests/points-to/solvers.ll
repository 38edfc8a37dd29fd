; RUN: opt -disable-output -aa-pipeline=andersen-aa -passes='print<points-to>' %s 2>&1 | FileCheck %s --check-prefix=ANDERSEN
; RUN: opt -disable-output -aa-pipeline=das-aa -passes='print<points-to>' %s 2>&1 | FileCheck %s --check-prefix=DAS
; RUN: opt -disable-output -aa-pipeline=steensgaard-aa -passes='print<points-to>' %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=STEENSGAARD
; RUN: opt -disable-output -passes='print<points-to>' -points-to-budget=0 -pass-remarks-analysis=points-to %s 2>%t
; RUN: FileCheck %s --check-prefix=STEENSGAARD < %t
; RUN: FileCheck %s --check-prefix=REMARK < %t

; REMARK: andersen-aa ran past -points-to-budget, so steensgaard-aa was used

; Only Andersen tells fields apart, and only Steensgaard lets the select spoil its arms.
; ANDERSEN: Points-to sets by andersen-aa
; ANDERSEN: %a -> {@f:%a}
; ANDERSEN: %either -> {@f:%a, @f:%b}
; ANDERSEN: %first -> {@f:%a}
; DAS: Points-to sets by das-aa
; DAS: %a -> {@f:%a}
; DAS: %first -> {@f:%a, @f:%b}
; STEENSGAARD: Points-to sets by steensgaard-aa
; STEENSGAARD: %a -> {@f:%a, @f:%b}
define void @f(i1 %c) {
  %a = alloca i32
  %b = alloca i32
  %pair = alloca [2 x ptr]
  %either = select i1 %c, ptr %a, ptr %b
  store ptr %a, ptr %pair
  %field = getelementptr i8, ptr %pair, i64 8
  store ptr %b, ptr %field
  %first = load ptr, ptr %pair
  ret void
}
