; Two indices without bounds of their own are apart if one is known to be below the other.
; RUN: opt -passes='gvn<no-load-pre>' -validate %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: define {{.*}}@starts_past_it(
; CHECK: done:
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @starts_past_it(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  %start = add nsw i64 %i, 1
  store i32 3, ptr %own
  br label %loop
loop:
  %j = phi i64 [ %start, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@starts_before_it(
; CHECK: done:
; CHECK: load
; CHECK: {{^}}}
define i32 @starts_before_it(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  %start = add nsw i64 %i, -1
  store i32 3, ptr %own
  br label %loop
loop:
  %j = phi i64 [ %start, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@turns_back(
; CHECK: done:
; CHECK: load
; CHECK: {{^}}}
define i32 @turns_back(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  %start = add nsw i64 %i, 1
  store i32 3, ptr %own
  br label %loop
loop:
  %j = phi i64 [ %start, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nsw i64 %j, -1
  %again = icmp sgt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@starts_past_it_unsigned(
; CHECK: done:
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @starts_past_it_unsigned(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  %start = add nuw i64 %i, 1
  store i32 3, ptr %own
  br label %loop
loop:
  %j = phi i64 [ %start, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nuw i64 %j, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@stays_below_it(
; CHECK: done:
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @stays_below_it(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %own
  %any = icmp sgt i64 %i, 0
  br i1 %any, label %loop, label %out
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %i
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@first_trip_is_not_tested(
; CHECK: done:
; CHECK: load
; CHECK: {{^}}}
define i32 @first_trip_is_not_tested(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %own
  %any = icmp sge i64 %i, 0
  br i1 %any, label %loop, label %out
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %i
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@goes_up_to_it(
; CHECK: done:
; CHECK: load
; CHECK: {{^}}}
define i32 @goes_up_to_it(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %own
  %any = icmp sgt i64 %i, 0
  br i1 %any, label %loop, label %out
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nsw i64 %j, 1
  %again = icmp sle i64 %next, %i
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@stops_on_meeting_it(
; CHECK: done:
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @stops_on_meeting_it(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %own
  %any = icmp ne i64 %i, 0
  br i1 %any, label %loop, label %out
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %next = add nsw i64 %j, 1
  %again = icmp ne i64 %next, %i
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@wide_store_reaches_it(
; CHECK: done:
; CHECK: load
; CHECK: {{^}}}
define i32 @wide_store_reaches_it(ptr %p, i64 %i, i64 %n) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %own
  %any = icmp sgt i64 %i, 0
  br i1 %any, label %loop, label %out
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %loop ]
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i64 1, ptr %other
  %next = add nsw i64 %j, 1
  %again = icmp slt i64 %next, %i
  br i1 %again, label %loop, label %done
done:
  %v = load i32, ptr %own
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@tested_to_differ(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @tested_to_differ(ptr %p, i64 %i, i64 %j) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %own
  %differ = icmp ne i64 %j, %i
  br i1 %differ, label %in, label %out
in:
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %v = load i32, ptr %own
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@may_be_equal(
; CHECK: load
; CHECK: {{^}}}
define i32 @may_be_equal(ptr %p, i64 %i, i64 %j) {
entry:
  %own = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %own
  %differ = icmp uge i64 %j, %i
  br i1 %differ, label %in, label %out
in:
  %other = getelementptr inbounds i32, ptr %p, i64 %j
  store i32 1, ptr %other
  %v = load i32, ptr %own
  ret i32 %v
out:
  ret i32 0
}

; CHECK-LABEL: define {{.*}}@truncated_without_loss(
; CHECK-NOT: load
; CHECK: {{^}}}
define i32 @truncated_without_loss(ptr %p, i64 %i) {
  %wide = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %wide
  %low = trunc nsw i64 %i to i32
  %narrow = getelementptr inbounds i32, ptr %p, i32 %low
  %v = load i32, ptr %narrow
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@sign_may_change(
; CHECK: load
; CHECK: {{^}}}
define i32 @sign_may_change(ptr %p, i64 %i) {
  %wide = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 3, ptr %wide
  %low = trunc nuw i64 %i to i32
  %narrow = getelementptr inbounds i32, ptr %p, i32 %low
  %v = load i32, ptr %narrow
  ret i32 %v
}
