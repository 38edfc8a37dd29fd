; RUN: split-file %s %t
; DEFINE: %{llvm} = %llvm-opt -S -load-pass-plugin=%{plugin}
; RUN: %{llvm} -passes='memopt<dse;gvn<no-pre;no-assemble>>,instcombine' %t/plain.ll | FileCheck %s
; RUN: %{llvm} -passes='function(require<domtree>),memopt,function(verify<domtree>)' %t/plain.ll | FileCheck %s
; RUN: %{llvm} -passes=memopt %t/too-wide.ll 2>&1 | FileCheck %s --check-prefix=REFUSED

; CHECK-NOT: store i32 1
; CHECK: ret i32 2

; REFUSED: warning: memopt left the module as it was:
; REFUSED: store i32 1

;--- plain.ll
define i32 @f(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}

;--- too-wide.ll
; The vector has more lanes than memopt allows.
declare void @wide(<2000000 x i8>)

define void @f(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  ret void
}
