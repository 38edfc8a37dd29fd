; Two pointers of a loop get scopes only if they never point into the same object.
; RUN: opt -S -passes='require<points-to>,export-scopes' %s | FileCheck %s

@a = global [4 x i32] zeroinitializer
@b = global [4 x i32] zeroinitializer

; CHECK-LABEL: define {{.*}}@apart(
; CHECK: load i32, {{.*}} !alias.scope
; CHECK: store i32 {{.*}} !noalias
define internal void @apart(ptr %in, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %in, i64 %i
  %to = getelementptr i32, ptr %out, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@same_object(
; CHECK-NOT: !alias.scope
; CHECK: ret void
define internal void @same_object(ptr %in, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %in, i64 %i
  %to = getelementptr i32, ptr %out, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@outside_pointer(
; CHECK-NOT: !alias.scope
; CHECK: ret void
define internal void @outside_pointer(ptr %in, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %in, i64 %i
  %to = getelementptr i32, ptr %out, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@exported(
; CHECK-NOT: !alias.scope
; CHECK: ret void
define void @exported(ptr %in, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %in, i64 %i
  %to = getelementptr i32, ptr %out, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @callers(ptr %unknown) {
  call void @apart(ptr @a, ptr @b)
  call void @same_object(ptr @a, ptr @a)
  call void @outside_pointer(ptr @a, ptr %unknown)
  call void @exported(ptr @a, ptr @b)
  ret void
}
