; With PGO's counts, the hot function comes first, though the other has the loop.
; RUN: opt -passes=gvn -explain-top -disable-output %s 2>&1 | FileCheck %s
; RUN: sed 's/ !prof ![01]//' %s | opt -passes=gvn -explain-top -disable-output 2>&1 | FileCheck %s --check-prefix=GUESS
; CHECK: By its PGO weights, the program reads and writes 3,0{{..}} words
; CHECK: 1. {{.*}} (1,000): {{.*}} in `hot`
; CHECK: cure, removes {{.*}} (1,000): declare argument 1 of `hot` `restrict`
; CHECK: 2. {{.*}} in `cold`
; GUESS: 1. {{.*}} in `cold`

define i32 @hot(ptr %p, ptr %q) !prof !0 {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

define void @cold(ptr %p, ptr %q) !prof !1 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %q, i32 %i
  store i32 %i, ptr %at
  %v = load i32, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %v
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"function_entry_count", i64 1}
