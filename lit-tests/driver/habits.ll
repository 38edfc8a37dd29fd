; The flags and passes that users bring from LLVM's opt. Where the text is LLVM's, the same lines check both.

; DEFINE: %{same} = -disable-output -passes='print<domtree>,print<loops>,instnamer,print' %s
; RUN: opt %{same} 2>&1 | FileCheck %s --check-prefix=PRINTED
; RUN: %llvm-opt %{same} 2>&1 | FileCheck %s --check-prefix=PRINTED
; PRINTED:      DominatorTree for function: f
; PRINTED:      [1] %1 {{.*}} [0]
; PRINTED-NEXT:   [2] %outer {{.*}} [1]
; PRINTED-NEXT:     [3] %inner
; PRINTED:      Loop at depth 1 containing: %outer<header>,%inner,%latch<latch><exiting>
; PRINTED-NEXT:     Loop at depth 2 containing: %inner<header><latch><exiting>
; PRINTED-NOT:  ModuleID
; PRINTED:      define i32 @f(i1 %arg, ptr %p, ptr %q)
; PRINTED-NEXT: bb:
; PRINTED:      %i = add i32 1, 2

; REDEFINE: %{same} = -S -passes=inferattrs -mcpu=znver3 -mattr=+avx,-sse4a -strip-debug %s
; RUN: opt %{same} | FileCheck %s --check-prefix=MODULE --implicit-check-not=DISubprogram
; RUN: %llvm-opt %{same} | FileCheck %s --check-prefix=MODULE --implicit-check-not=DISubprogram
; MODULE: declare i64 @strlen(ptr captures(none)) #0
; MODULE: #0 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: read) "target-cpu"="znver3" "target-features"="+avx,-sse4a" }
; MODULE: { "target-cpu"="k8" "target-features"="+sse2,+avx,-sse4a" }

; REDEFINE: %{same} = -disable-output -passes=aa-eval -evaluate-aa-metadata -print-no-aliases %s
; RUN: opt %{same} 2>&1 | FileCheck %s --check-prefix=ANSWERS --implicit-check-not=MayAlias
; RUN: %llvm-opt %{same} 2>&1 | FileCheck %s --check-prefix=ANSWERS --implicit-check-not=MayAlias
; ANSWERS: NoAlias:   %a = load i32, ptr %p{{.*}} <->   store i32 1, ptr %q

; RUN: opt -disable-output -passes=sroa,instsimplify -print-changed -debug-pass-manager -verify-dom-info %s 2>&1 | FileCheck %s --check-prefix=CHANGED
; CHANGED:      *** IR Dump At Start ***
; CHANGED:      Running pass: sroa on f (8 instructions)
; CHANGED-NEXT: *** IR Dump After sroa on f omitted because no change ***
; CHANGED:      *** IR Dump After instsimplify on f ***
; CHANGED:      ret i32 3

; RUN: opt -disable-output -passes=sroa,instsimplify -print-changed=diff-quiet %s 2>&1 | FileCheck %s --check-prefix=DIFF --implicit-check-not=sroa
; DIFF:      {{^}}-  %2 = add i32 1, 2
; DIFF:      {{^}}+  ret i32 3

; RUN: opt -disable-output -passes=dse -print-after=dse -print-module-scope %s 2>&1 | FileCheck %s --check-prefix=SCOPE
; SCOPE:      IR Dump After dse on f
; SCOPE-NEXT: ModuleID

; RUN: sed 's/ret i32 %%2/ret i32 %%late\nunused: %%late = add i32 1, 1\nunreachable/' %s > %t.ll
; RUN: opt -disable-verify %t.ll | grep -q 'ret i32 %%late'
; RUN: not opt -disable-verify -passes=dse %t.ll 2>&1 | grep -q dominate

; RUN: not opt -passes=loop-vectorize %s 2>&1 | FileCheck %s --check-prefix=LACKING
; RUN: not opt -aa-pipeline=scev-aa %s 2>&1 | FileCheck %s --check-prefix=LACKING
; RUN: not opt -inline-threshold=5 %s 2>&1 | FileCheck %s --check-prefix=LACKING
; LACKING: LLVM{{.*}} has it, but memopt does not
; RUN: not opt -passes=frobnicate %s 2>&1 | FileCheck %s --check-prefix=FAR --implicit-check-not=nearest
; FAR: unknown pass name 'frobnicate'
; RUN: not opt -mem2reg %s 2>&1 | grep -q 'run it with -passes=mem2reg'

target triple = "x86_64-unknown-linux-gnu"

declare i64 @strlen(ptr)

define i32 @f(i1 %0, ptr %p, ptr %q) "target-cpu"="k8" "target-features"="+sse2" !dbg !6 {
  %a = load i32, ptr %p, !alias.scope !0
  store i32 1, ptr %q, !noalias !0
  br label %outer
outer:
  br label %inner
inner:
  br i1 %0, label %inner, label %latch
latch:
  %2 = add i32 1, 2
  br i1 %0, label %outer, label %done
done:
  ret i32 %2
}

!llvm.dbg.cu = !{!4}
!llvm.module.flags = !{!3}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DICompileUnit(language: DW_LANG_C, file: !5)
!5 = !DIFile(filename: "f.c", directory: "")
!6 = distinct !DISubprogram(name: "f", file: !5, unit: !4, spFlags: DISPFlagDefinition)
