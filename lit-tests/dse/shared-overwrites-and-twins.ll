; Fields and inner loops share in overwriting a clear, a clear is split at several holes, and a slot is filled only where it is read.
; RUN: opt -passes='dse<sink-stores>' -validate %s -S | FileCheck %s

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare void @use(ptr)

; CHECK-LABEL: define {{.*}}@both_fields(
; CHECK-NOT: @llvm.memset
; CHECK: {{^}}}
define void @both_fields(ptr %p, i32 %v) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 80, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds [8 x i8], ptr %p, i64 %i
  %second = getelementptr inbounds i8, ptr %first, i64 4
  store i32 1, ptr %second
  store i32 %v, ptr %first
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 10
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@gap_between_fields(
; CHECK: @llvm.memset
; CHECK: {{^}}}
define void @gap_between_fields(ptr %p, i32 %v) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 80, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds [8 x i8], ptr %p, i64 %i
  %second = getelementptr inbounds i8, ptr %first, i64 6
  store i16 1, ptr %second
  store i32 %v, ptr %first
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 10
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@gap_after_fields(
; CHECK: @llvm.memset
; CHECK: {{^}}}
define void @gap_after_fields(ptr %p, i32 %v) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 80, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds [8 x i8], ptr %p, i64 %i
  %second = getelementptr inbounds i8, ptr %first, i64 4
  store i16 1, ptr %second
  store i32 %v, ptr %first
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 10
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@whole_rows(
; CHECK-NOT: @llvm.memset
; CHECK: {{^}}}
define void @whole_rows(ptr %p, i1 %c) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 80, i1 false)
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %below, %latch ]
  br label %columns
columns:
  %j = phi i64 [ 0, %rows ], [ %right, %columns ]
  %cell = getelementptr inbounds [5 x i32], ptr %p, i64 %i, i64 %j
  store i32 1, ptr %cell
  %right = add i64 %j, 1
  %across = icmp ult i64 %right, 5
  br i1 %across, label %columns, label %latch
latch:
  %below = add i64 %i, 1
  %down = icmp ult i64 %below, 4
  br i1 %down, label %rows, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@short_rows(
; CHECK: @llvm.memset
; CHECK: {{^}}}
define void @short_rows(ptr %p, i1 %c) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 80, i1 false)
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %below, %latch ]
  br label %columns
columns:
  %j = phi i64 [ 0, %rows ], [ %right, %columns ]
  %cell = getelementptr inbounds [5 x i32], ptr %p, i64 %i, i64 %j
  store i32 1, ptr %cell
  %right = add i64 %j, 1
  %across = icmp ult i64 %right, 4
  br i1 %across, label %columns, label %latch
latch:
  %below = add i64 %i, 1
  %down = icmp ult i64 %below, 4
  br i1 %down, label %rows, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@row_may_be_skipped(
; CHECK: @llvm.memset
; CHECK: {{^}}}
define void @row_may_be_skipped(ptr %p, i1 %c) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 80, i1 false)
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %below, %latch ]
  br i1 %c, label %columns, label %latch
columns:
  %j = phi i64 [ 0, %rows ], [ %right, %columns ]
  %cell = getelementptr inbounds [5 x i32], ptr %p, i64 %i, i64 %j
  store i32 1, ptr %cell
  %right = add i64 %j, 1
  %across = icmp ult i64 %right, 5
  br i1 %across, label %columns, label %latch
latch:
  %below = add i64 %i, 1
  %down = icmp ult i64 %below, 4
  br i1 %down, label %rows, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@two_holes(
; CHECK-COUNT-3: @llvm.memset.p0.i64({{.*}}, i8 0, i64 16,
; CHECK-NOT: i8 0
define void @two_holes(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 248, i1 false)
  %first = getelementptr inbounds i8, ptr %p, i64 16
  call void @llvm.memset.p0.i64(ptr %first, i8 1, i64 100, i1 false)
  %second = getelementptr inbounds i8, ptr %p, i64 132
  call void @llvm.memset.p0.i64(ptr %second, i8 2, i64 100, i1 false)
  ret void
}

; CHECK-LABEL: define {{.*}}@two_paths_need_a_slot(
; CHECK-NOT: store
; CHECK: br i1
; CHECK-COUNT-2: store i32 %v
; CHECK: {{^}}}
define void @two_paths_need_a_slot(i32 %v, i1 %a, i1 %b) {
entry:
  %slot = alloca i32
  store i32 %v, ptr %slot
  br i1 %a, label %first, label %on
first:
  call void @use(ptr %slot)
  ret void
on:
  br i1 %b, label %second, label %fine
second:
  call void @use(ptr %slot)
  ret void
fine:
  ret void
}

; CHECK-LABEL: define {{.*}}@every_path_needs_it(
; CHECK: store i32 %v
; CHECK-NOT: store
; CHECK: {{^}}}
define void @every_path_needs_it(i32 %v, i1 %a, i1 %b) {
entry:
  %slot = alloca i32
  store i32 %v, ptr %slot
  br i1 %a, label %first, label %on
first:
  call void @use(ptr %slot)
  ret void
on:
  call void @use(ptr %slot)
  br i1 %b, label %second, label %fine
second:
  call void @use(ptr %slot)
  ret void
fine:
  ret void
}
