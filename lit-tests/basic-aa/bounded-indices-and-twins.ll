; An index misses an element by a range test, a `select`, a minimum, a `switch` or the trip count of its loop.
; RUN: opt -passes=gvn -validate %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: define {{.*}}@shifted_test(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @shifted_test(ptr %p, i32 %i) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %shifted = add i32 %i, -5
  %inside = icmp ult i32 %shifted, 8
  br i1 %inside, label %in, label %out
in:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@shifted_test_includes_it(
; CHECK: load
; CHECK: {{^}}}
define i32 @shifted_test_includes_it(ptr %p, i32 %i) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %shifted = add i32 %i, -4
  %inside = icmp ult i32 %shifted, 8
  br i1 %inside, label %in, label %out
in:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@shifted_test_wraps(
; CHECK: load
; CHECK: {{^}}}
define i32 @shifted_test_wraps(ptr %p, i32 %i) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %shifted = add i32 %i, 2147483645
  %inside = icmp sgt i32 %shifted, -2147483648
  br i1 %inside, label %in, label %out
in:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@tested_arm(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @tested_arm(ptr %p, i32 noundef %n) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %small = icmp ult i32 %n, 3
  %more = add i32 %n, 1
  %i = select i1 %small, i32 %more, i32 0
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@tested_arm_includes_it(
; CHECK: load
; CHECK: {{^}}}
define i32 @tested_arm_includes_it(ptr %p, i32 noundef %n) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %small = icmp ult i32 %n, 4
  %more = add i32 %n, 1
  %i = select i1 %small, i32 %more, i32 0
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@tested_arm_may_be_undef(
; CHECK: load
; CHECK: {{^}}}
define i32 @tested_arm_may_be_undef(ptr %p, i32 %n) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %small = icmp ult i32 %n, 3
  %more = add i32 %n, 1
  %i = select i1 %small, i32 %more, i32 0
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@minimum(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @minimum(ptr %p, i32 %n) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %i = call i32 @llvm.umin.i32(i32 %n, i32 3)
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@minimum_includes_it(
; CHECK: load
; CHECK: {{^}}}
define i32 @minimum_includes_it(ptr %p, i32 %n) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %i = call i32 @llvm.umin.i32(i32 %n, i32 4)
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@maximum(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @maximum(ptr %p, i32 %n) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %i = call i32 @llvm.smax.i32(i32 %n, i32 5)
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@signed_minimum_includes_it(
; CHECK: load
; CHECK: {{^}}}
define i32 @signed_minimum_includes_it(ptr %p, i32 %n) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %i = call i32 @llvm.smin.i32(i32 %n, i32 5)
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@either_side(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @either_side(ptr %p, i1 %c) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %i = select i1 %c, i32 3, i32 7
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@one_side_is_it(
; CHECK: load
; CHECK: {{^}}}
define i32 @one_side_is_it(ptr %p, i1 %c) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  %i = select i1 %c, i32 7, i32 4
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@cases(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @cases(ptr %p, i32 %i) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  switch i32 %i, label %out [ i32 1, label %in  i32 7, label %in  i32 9, label %out ]
in:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@one_case_is_it(
; CHECK: load
; CHECK: {{^}}}
define i32 @one_case_is_it(ptr %p, i32 %i) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  switch i32 %i, label %out [ i32 1, label %in  i32 4, label %in  i32 9, label %out ]
in:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@default_too(
; CHECK: load
; CHECK: {{^}}}
define i32 @default_too(ptr %p, i32 %i) {
entry:
  %four = getelementptr inbounds i32, ptr %p, i64 4
  store i32 3, ptr %four
  switch i32 %i, label %in [ i32 1, label %in  i32 7, label %in  i32 9, label %out ]
in:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 1, ptr %at
  %v = load i32, ptr %four
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@between_two_rows(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @between_two_rows(ptr %p, i1 %c, i64 %n) {
  %field = getelementptr inbounds i8, ptr %p, i64 16
  store i32 3, ptr %field
  %second = getelementptr inbounds i8, ptr %p, i64 32
  %row = select i1 %c, ptr %p, ptr %second
  %i = and i64 %n, 3
  %at = getelementptr inbounds i32, ptr %row, i64 %i
  store i32 1, ptr %at
  %v = load i32, ptr %field
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@last_of_a_row(
; CHECK: load
; CHECK: {{^}}}
define i32 @last_of_a_row(ptr %p, i1 %c, i64 %n) {
  %field = getelementptr inbounds i8, ptr %p, i64 44
  store i32 3, ptr %field
  %second = getelementptr inbounds i8, ptr %p, i64 32
  %row = select i1 %c, ptr %p, ptr %second
  %i = and i64 %n, 3
  %at = getelementptr inbounds i32, ptr %row, i64 %i
  store i32 1, ptr %at
  %v = load i32, ptr %field
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@another_counter_ends_the_loop(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @another_counter_ends_the_loop(ptr %p) {
entry:
  %far = getelementptr inbounds i32, ptr %p, i64 30
  store i32 3, ptr %far
  br label %loop
loop:
  %left = phi i32 [ 10, %entry ], [ %fewer, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = add i64 %i, 3
  %fewer = add i32 %left, -1
  %again = icmp sgt i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %far
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@one_trip_more(
; CHECK: load
; CHECK: {{^}}}
define i32 @one_trip_more(ptr %p) {
entry:
  %far = getelementptr inbounds i32, ptr %p, i64 30
  store i32 3, ptr %far
  br label %loop
loop:
  %left = phi i32 [ 11, %entry ], [ %fewer, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = add i64 %i, 3
  %fewer = add i32 %left, -1
  %again = icmp sgt i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %far
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@doubling(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @doubling(ptr %p, i64 %n) {
entry:
  store i32 3, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = shl nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@doubling_wraps_to_zero(
; CHECK: load
; CHECK: {{^}}}
define i32 @doubling_wraps_to_zero(ptr %p, i64 %n) {
entry:
  store i32 3, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = shl i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@doubling_of_zero(
; CHECK: load
; CHECK: {{^}}}
define i32 @doubling_of_zero(ptr %p, i64 %n) {
entry:
  store i32 3, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = shl nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %p
  ret i32 %v
}
