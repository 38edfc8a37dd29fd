; The input's form is told by its content. The output is text unless its name or -emit-bc says otherwise.
; RUN: llvm-as %s -o %t.input.ll
; RUN: opt -passes=gvn %t.input.ll | FileCheck %s
; RUN: opt -passes=gvn < %t.input.ll | FileCheck %s
; RUN: opt -passes=gvn %s -o %t.bc && llvm-dis < %t.bc | FileCheck %s
; RUN: opt -passes=gvn -emit-bc %s | llvm-dis | FileCheck %s
; RUN: opt -passes=gvn -emit-bc %s -o %t.out && llvm-dis < %t.out | FileCheck %s
; RUN: opt -passes=gvn -S %s -o %t.text.bc && FileCheck %s < %t.text.bc
; RUN: opt %t.text.bc | FileCheck %s
; CHECK: ret i32 7

; RUN: opt -mtriple=riscv64 %t.bc | grep 'target triple = "riscv64"'

; With no debug info, a remark has no line.
; RUN: opt -passes=gvn -pass-remarks=gvn -disable-output %t.input.ll 2>&1 | FileCheck %s --check-prefix=REMARK
; REMARK: <unknown>:0:0: gvn in main: '%value = load i32
; RUN: opt -explain=main -passes=gvn -disable-output %t.input.ll 2>&1 | FileCheck %s --check-prefix=EXPLAIN
; EXPLAIN: store i32 7, ptr @cell

; RUN: memopt-check refines %s %t.bc | grep "@main: no difference found"
; RUN: sh -c '"$0" run "$1"; echo status $?' memopt-check %t.bc | grep "status 7"

@cell = global i32 0

define i32 @main() {
  store i32 7, ptr @cell
  %value = load i32, ptr @cell
  ret i32 %value
}
