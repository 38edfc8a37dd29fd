; The exit test of a loop bounds its counter only as far as the counter is certain to stop.
; RUN: opt -S -passes=gvn %s | FileCheck %s

; CHECK-LABEL: define {{.*}}@stops_short(
; CHECK: ret i32 1
define i32 @stops_short(ptr %p) {
entry:
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  %v = load i32, ptr %last
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@tested_before_its_step(
; CHECK: ret i32 %v
define i32 @tested_before_its_step(ptr %p) {
entry:
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %i, 4
  br i1 %more, label %loop, label %done
done:
  %v = load i32, ptr %last
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@steps_over_its_bound(
; CHECK: ret i32 %v
define i32 @steps_over_its_bound(ptr %p) {
entry:
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  %stop = icmp eq i64 %i, 6
  br i1 %stop, label %done, label %latch
latch:
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  %v = load i32, ptr %last
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@falls_onto_it(
; CHECK: ret i32 %v
define i32 @falls_onto_it(ptr %p) {
entry:
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  br label %loop
loop:
  %i = phi i64 [ 7, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  %next = add i64 %i, -1
  %more = icmp ugt i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  %v = load i32, ptr %last
  ret i32 %v
}
