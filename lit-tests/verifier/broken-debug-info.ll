; Debug info that breaks a rule is dropped with a warning, as LLVM drops it.
; RUN: opt %s 2>&1 | FileCheck %s --check-prefix=KEPT --implicit-check-not=warning
; RUN: sed 's/{null}/{!1}/' %s | opt 2>&1 | FileCheck %s -DWHY="a '!DISubroutineType' lists types"
; RUN: sed 's/cdef"/cde"/' %s | opt 2>&1 | FileCheck %s -DWHY="this checksum does not suit its kind"
; RUN: sed 's/scope: !3/scope: !1/' %s | opt 2>&1 | FileCheck %s -DWHY="the 'scope' of this"

; KEPT: ret void, !dbg
; CHECK: warning: ignoring invalid debug info: [[WHY]]
; CHECK: ret void{{$}}
define void @f() !dbg !3 {
  ret void, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "0123456789abcdef0123456789abcdef")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocation(line: 1, scope: !3)
