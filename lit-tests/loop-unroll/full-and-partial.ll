; RUN: opt -S -passes=loop-unroll -verify-each -pass-remarks-missed=loop-unroll %s -o %t.ll 2>%t
; RUN: FileCheck %s < %t.ll && lli %t.ll
; RUN: FileCheck %s --check-prefix=WHY < %t

; CHECK-LABEL: @three_times(
; CHECK-NOT: phi
; CHECK-COUNT-3: mul
; CHECK-LABEL: @four_at_a_time(
; CHECK-COUNT-5: mul i32 %{{.*}}, 3
; CHECK-LABEL: @bound_varies(
; CHECK: mul
; CHECK-NOT: mul
; WHY: the number of iterations is not known
define i32 @three_times(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %y = mul i32 %x, 3
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}
define i32 @four_at_a_time(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %y = mul i32 %x, 3
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}
define i32 @bound_varies(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %y = mul i32 %x, 3
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %x
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

; The status is 0 if the results are 27, 3, 81 and 19683.
define i32 @main() {
  %a = call i32 @three_times(i32 0)
  %b = call i32 @four_at_a_time(i32 -5)
  %c = call i32 @four_at_a_time(i32 4)
  %d = call i32 @four_at_a_time(i32 9)
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %all = add i32 %ab, %cd
  %wrong = icmp ne i32 %all, 19794
  %status = zext i1 %wrong to i32
  ret i32 %status
}
