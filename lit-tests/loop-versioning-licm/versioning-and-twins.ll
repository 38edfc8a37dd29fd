; A loop is versioned only if the ranges of its stores can be computed before it.
; RUN: opt -S -passes=loop-versioning-licm %s | FileCheck %s

; CHECK-LABEL: define {{.*}}@versioned(
; CHECK: load ptr, ptr %vector, align 8, !alias.scope
; CHECK: store i8 0, {{.*}} !noalias
define void @versioned(ptr %vector, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %data = load ptr, ptr %vector
  %at = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@squared_index(
; CHECK-NOT: !alias.scope
; CHECK: ret void
define void @squared_index(ptr %vector, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %data = load ptr, ptr %vector
  %square = mul i64 %i, %i
  %at = getelementptr i8, ptr %data, i64 %square
  store i8 0, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@may_miss_its_bound(
; CHECK-NOT: !alias.scope
; CHECK: ret void
define void @may_miss_its_bound(ptr %vector, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %data = load ptr, ptr %vector
  %at = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %at
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@volatile(
; CHECK-NOT: !alias.scope
; CHECK: ret void
define void @volatile(ptr %vector, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %data = load volatile ptr, ptr %vector
  %at = getelementptr i8, ptr %data, i64 %i
  store i8 0, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
