; A loop overwrites a fill only if its store runs in every iteration.
; RUN: opt -S -passes=dse -verify-memoryssa %s | FileCheck %s

; CHECK-LABEL: @always_stores(
; CHECK-NOT: @llvm.memset
; CHECK: ret void
define void @always_stores(ptr %p) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %element
  %next = add i64 %i, 1
  %is_last = icmp eq i64 %next, 4
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @may_skip_store(
; CHECK: @llvm.memset.p0.i64(ptr %p, i8 0, i64 16,
define void @may_skip_store(ptr %p, i1 %c) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %write, label %latch
write:
  %element = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %element
  br label %latch
latch:
  %next = add i64 %i, 1
  %is_past = icmp eq i64 %i, 4
  br i1 %is_past, label %done, label %loop
done:
  ret void
}
