; A repeated memset leaves its loop only if no access of the loop can tell.
; RUN: opt -S -passes=licm %s | FileCheck %s

; CHECK-LABEL: define {{.*}}@hoisted(
; CHECK: @llvm.memset
; CHECK: loop:
define void @hoisted(ptr noalias %p, ptr noalias %out, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  %at = getelementptr i8, ptr %p, i8 %i
  %v = load i8, ptr %at
  %to = getelementptr i8, ptr %out, i8 %i
  store i8 %v, ptr %to
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@sunk(
; CHECK: done:
; CHECK: @llvm.memset
define void @sunk(ptr noalias %p, ptr noalias %out, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p0.i64(ptr %p, i8 %i, i64 16, i1 false)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@read_before(
; CHECK: loop:
; CHECK: @llvm.memset
; CHECK: done:
define void @read_before(ptr noalias %p, ptr noalias %out, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %v = load i8, ptr %at
  %to = getelementptr i8, ptr %out, i8 %i
  store i8 %v, ptr %to
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@varies_and_is_read(
; CHECK: loop:
; CHECK: @llvm.memset
; CHECK: done:
define void @varies_and_is_read(ptr noalias %p, ptr noalias %out, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p0.i64(ptr %p, i8 %i, i64 16, i1 false)
  %at = getelementptr i8, ptr %p, i8 %i
  %v = load i8, ptr %at
  %to = getelementptr i8, ptr %out, i8 %i
  store i8 %v, ptr %to
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@written_after(
; CHECK: loop:
; CHECK: @llvm.memset
; CHECK: done:
define void @written_after(ptr noalias %p, ptr noalias %out, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  %at = getelementptr i8, ptr %p, i8 %i
  store i8 1, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
