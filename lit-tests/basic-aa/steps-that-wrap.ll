; RUN: opt -S -passes=gvn %s | FileCheck %s

; CHECK-LABEL: @stays_ahead_of_its_start(
; CHECK: ret i32 1
define i32 @stays_ahead_of_its_start(ptr %a, i1 %c, i32 %n) {
entry:
  %start = getelementptr inbounds i8, ptr %a, i64 4
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %back = getelementptr inbounds i8, ptr %p, i64 -4
  %chosen = select i1 %c, ptr %p, ptr %back
  %next = getelementptr inbounds i8, ptr %chosen, i64 8
  %j = add i32 %i, 1
  %is_last = icmp eq i32 %i, %n
  br i1 %is_last, label %done, label %loop
done:
  store i32 1, ptr %a
  store i32 2, ptr %p
  %v = load i32, ptr %a
  ret i32 %v
}

; Two steps add up to -4.
; CHECK-LABEL: @wraps_between_two_merges(
; CHECK: ret i32 %v
define i32 @wraps_between_two_merges(ptr %a, i1 %c, i32 %n) {
entry:
  %start = getelementptr inbounds i8, ptr %a, i64 4
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %back = getelementptr inbounds i8, ptr %p, i64 -4
  %chosen = select i1 %c, ptr %p, ptr %back
  %next = getelementptr i8, ptr %chosen, i64 9223372036854775806
  %j = add i32 %i, 1
  %is_last = icmp eq i32 %i, %n
  br i1 %is_last, label %done, label %loop
done:
  store i32 1, ptr %a
  store i32 2, ptr %p
  %v = load i32, ptr %a
  ret i32 %v
}
