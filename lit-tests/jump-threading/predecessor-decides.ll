; RUN: opt -S -passes=jump-threading,simplifycfg -verify-each -pass-remarks-missed=jump-threading %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t

declare void @note()

; CHECK-LABEL: @threads(
; CHECK-NOT: phi
; CHECK-COUNT-2: call void @note()
; CHECK-LABEL: @call_must_not_be_copied(
; CHECK: phi i1
; WHY: the code cannot be copied
define i32 @threads(i1 %c, i1 %d) {
entry:
  br i1 %c, label %found, label %join
found:
  br label %join
join:
  %ok = phi i1 [ true, %found ], [ %d, %entry ]
  call void @note()
  br i1 %ok, label %use, label %fail
use:
  ret i32 1
fail:
  ret i32 0
}
define i32 @call_must_not_be_copied(i1 %c, i1 %d) {
entry:
  br i1 %c, label %found, label %join
found:
  br label %join
join:
  %ok = phi i1 [ true, %found ], [ %d, %entry ]
  call void @note() noduplicate
  br i1 %ok, label %use, label %fail
use:
  ret i32 1
fail:
  ret i32 0
}
