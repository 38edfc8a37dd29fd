; A loop that the profile shows to be short would only pay for the set-up of its unrolled form.
; RUN: opt -passes=loop-unroll -validate %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: define {{.*}}@long(
; CHECK-COUNT-2: store
define void @long(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done, !prof !{!"branch_weights", i32 1000, i32 10}
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@short(
; CHECK: store
; CHECK-NOT: store
; CHECK: {{^}}}
define void @short(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done, !prof !{!"branch_weights", i32 10, i32 10}
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@weight_of_64_bits(
; CHECK-COUNT-2: store
define void @weight_of_64_bits(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done, !prof !{!"branch_weights", i64 -1, i32 10}
done:
  ret void
}
