; RUN: opt -S -passes=gvn %s | FileCheck %s

; Without inbounds, 12 * %i can be 4 modulo 2^64. What inbounds rules out on one path is not ruled out on the other.

; CHECK-LABEL: @forwards_if_neither_path_wraps(
; CHECK: ret i32 1
define i32 @forwards_if_neither_path_wraps(ptr %a, i64 %i, i64 %j, i1 %c) {
entry:
  %first = getelementptr inbounds [12 x i8], ptr %a, i64 %i
  %field = getelementptr inbounds [12 x i8], ptr %a, i64 %j, i64 4
  store i32 1, ptr %first
  store i32 2, ptr %field
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  %exact = getelementptr inbounds [3 x i32], ptr %a, i64 %i
  br label %join
join:
  %p = phi ptr [ %first, %left ], [ %exact, %right ]
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @loads_if_one_path_may_wrap(
; CHECK: load i32
define i32 @loads_if_one_path_may_wrap(ptr %a, i64 %i, i64 %j, i1 %c) {
entry:
  %first = getelementptr [12 x i8], ptr %a, i64 %i
  %field = getelementptr inbounds [12 x i8], ptr %a, i64 %j, i64 4
  store i32 1, ptr %first
  store i32 2, ptr %field
  br i1 %c, label %left, label %right
left:
  br label %join
right:
  %exact = getelementptr inbounds [3 x i32], ptr %a, i64 %i
  br label %join
join:
  %p = phi ptr [ %first, %left ], [ %exact, %right ]
  %v = load i32, ptr %p
  ret i32 %v
}
