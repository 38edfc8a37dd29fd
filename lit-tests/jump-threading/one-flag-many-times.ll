; A flag that guards one statement after another is tested once, however long the row.
; RUN: opt -passes=jump-threading -validate %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare void @step(i32)

; CHECK-LABEL: define {{.*}}@row(
; CHECK: br i1 %flag
; CHECK-NOT: br i1
define void @row(i1 %flag) {
entry:
  br label %test0
test0:
  br i1 %flag, label %then0, label %test1
then0:
  call void @step(i32 0)
  br label %test1
test1:
  br i1 %flag, label %then1, label %test2
then1:
  call void @step(i32 1)
  br label %test2
test2:
  br i1 %flag, label %then2, label %test3
then2:
  call void @step(i32 2)
  br label %test3
test3:
  br i1 %flag, label %then3, label %test4
then3:
  call void @step(i32 3)
  br label %test4
test4:
  br i1 %flag, label %then4, label %test5
then4:
  call void @step(i32 4)
  br label %test5
test5:
  br i1 %flag, label %then5, label %test6
then5:
  call void @step(i32 5)
  br label %test6
test6:
  br i1 %flag, label %then6, label %test7
then6:
  call void @step(i32 6)
  br label %test7
test7:
  br i1 %flag, label %then7, label %test8
then7:
  call void @step(i32 7)
  br label %test8
test8:
  br i1 %flag, label %then8, label %test9
then8:
  call void @step(i32 8)
  br label %test9
test9:
  br i1 %flag, label %then9, label %test10
then9:
  call void @step(i32 9)
  br label %test10
test10:
  br i1 %flag, label %then10, label %test11
then10:
  call void @step(i32 10)
  br label %test11
test11:
  br i1 %flag, label %then11, label %test12
then11:
  call void @step(i32 11)
  br label %test12
test12:
  ret void
}
