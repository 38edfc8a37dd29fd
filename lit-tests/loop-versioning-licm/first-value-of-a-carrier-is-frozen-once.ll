; Each `freeze` of `undef` may choose another value, so the value that the guard compares must be the one whose range it tests.
; With two, the first can equal the loaded pointer while the second lies far from %vector.
; RUN: opt -S -passes=loop-versioning-licm %s | FileCheck %s

; CHECK-LABEL: @clear(
; CHECK-NOT: {{freeze ptr undef([[:space:]].*)*freeze ptr undef}}
; CHECK: ret void
define void @clear(ptr %vector, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %data = phi ptr [ undef, %entry ], [ %loaded, %latch ]
  %is_first = icmp eq i64 %i, 0
  br i1 %is_first, label %latch, label %write
write:
  %at = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %at
  br label %latch
latch:
  %loaded = load ptr, ptr %vector
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
