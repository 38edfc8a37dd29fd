; What the order of stores says of a load is used while the load stays in its block, and not once it is hoisted.
; RUN: opt -disable-output -aa-pipeline=basic-aa,tbaa,sfs-aa -print-all-alias-modref-info %s \
; RUN:   -passes='require<points-to>,aa-eval' 2>&1 | FileCheck --check-prefix=STAYS %s
; RUN: opt -disable-output -aa-pipeline=basic-aa,tbaa,sfs-aa -print-all-alias-modref-info %s \
; RUN:   -passes='require<points-to>,function(licm),aa-eval' 2>&1 | FileCheck --check-prefix=HOISTED %s
; STAYS: NoAlias: i32* %p, i32* @a
; HOISTED: MayAlias: i32* %p, i32* @a

@a = internal global i32 0
@b = internal global i32 0
@slot = internal global ptr @a
@alias = internal global ptr @slot

; The tags are broken only if %never is entered. Otherwise the hoisted load gives @a.
define void @f(i1 %c, i1 %again) {
entry:
  store i32 1, ptr @a
  %same = load ptr, ptr @alias
  br label %loop
loop:
  br i1 %c, label %never, label %latch
never:
  store ptr @b, ptr %same, !tbaa !3
  %p = load ptr, ptr @slot, !tbaa !4
  store i32 2, ptr %p, !tbaa !3
  br label %latch
latch:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

!0 = !{!"root"}
!1 = !{!"one", !0}
!2 = !{!"other", !0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
