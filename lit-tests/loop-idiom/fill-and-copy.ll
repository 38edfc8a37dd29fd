; RUN: opt -S -passes=loop-idiom -verify-each %s | FileCheck %s

; CHECK-LABEL: @copies(
; CHECK: llvm.memcpy
; CHECK-LABEL: @arrays_may_overlap(
; CHECK-NOT: call
; CHECK-LABEL: @fills(
; CHECK: llvm.memset{{.*}} i8 -1
; CHECK-LABEL: @bytes_differ(
; CHECK-NOT: call void
; CHECK: store i32 1
define void @copies(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @arrays_may_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @fills(ptr %a, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  store i32 -1, ptr %p
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @bytes_differ(ptr %a, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  store i32 1, ptr %p
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
