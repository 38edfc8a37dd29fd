; RUN: opt -S -passes=dce %s | FileCheck %s

; CHECK: #dbg_value(i32 %x, ![[#]], !DIExpression(DW_OP_plus_uconst, 1, DW_OP_constu, 3, DW_OP_mul, DW_OP_stack_value),
; CHECK-NEXT: #dbg_value(i32 poison, ![[#]], !DIExpression(),
define void @f(i32 %x, ptr %p) !dbg !3 {
  %next = add i32 %x, 1
  %scaled = mul i32 %next, 3
    #dbg_value(i32 %scaled, !4, !DIExpression(), !6)
  %loaded = load i32, ptr %p
    #dbg_value(i32 %loaded, !4, !DIExpression(), !6)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !5)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !3)
