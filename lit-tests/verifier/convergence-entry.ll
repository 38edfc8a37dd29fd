; RUN: not opt %s 2>&1 | FileCheck %s
; RUN: not %llvm-opt -disable-output %s

define void @f() convergent {
  br label %later
later:
  ; CHECK: :[[#@LINE+1]]:{{.*}} belongs in the entry block
  %token = call token @llvm.experimental.convergence.entry()
  ret void
}
