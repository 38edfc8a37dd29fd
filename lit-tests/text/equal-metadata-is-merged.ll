; Nodes with equal contents are one node, also where that shows only after their operands are merged.
; RUN: opt -S %s | FileCheck %s
; RUN: %{same-as-llvm}

; CHECK:      !all = !{!0, !0, !2, !3, !4, !5}
; CHECK:      !0 = !{!1}
; CHECK-NEXT: !1 = !{!"int"}
; CHECK-NEXT: !2 = distinct !{!1}
; CHECK-NEXT: !3 = distinct !{!1}
; CHECK-NEXT: !4 = distinct !{!4}
; CHECK-NEXT: !5 = distinct !{!5}
!all = !{!10, !11, !12, !13, !14, !4000000000}
!10 = !{!1}
!11 = !{!2}
!12 = distinct !{!1}
!13 = distinct !{!{!"int"}}
!14 = !{!14}
!4000000000 = !{!4000000000}
!1 = !{!"int"}
!2 = !{!"int"}
