; A call that could be inlined needs a location, even if the branch that it moves above has none.
; RUN: opt -S -passes='simplifycfg<speculate-blocks>' %s | FileCheck %s

; CHECK: call i32 @pure(), !dbg

define i32 @pure() speculatable memory(none) nounwind willreturn noinline !dbg !6 {
  ret i32 1
}
define i32 @f(i1 %c) !dbg !4 {
entry:
  br i1 %c, label %a, label %j
a:
  %v = call i32 @pure(), !dbg !5
  br label %j
j:
  %r = phi i32 [%v, %a], [0, %entry]
  ret i32 %r
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!6 = distinct !DISubprogram(name: "pure", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!5 = !DILocation(line: 2, scope: !4)
