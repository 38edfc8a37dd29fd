; A pointer becomes a counter of bytes only if it steps `inbounds` until it equals an offset from its start.
; RUN: opt -S -passes=indvars %s | FileCheck %s

; CHECK-LABEL: define {{.*}}@indexed(
; CHECK: %p.offset = phi i64 [ 0,
; CHECK: icmp ne i64 %{{.*}}, 16
define void @indexed(ptr %start, ptr %other) {
entry:
  %end = getelementptr inbounds i8, ptr %start, i64 16
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i32 1, ptr %p
  %next = getelementptr inbounds i8, ptr %p, i64 4
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@other_base(
; CHECK: %p = phi ptr
define void @other_base(ptr %start, ptr %other) {
entry:
  %end = getelementptr inbounds i8, ptr %other, i64 16
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i32 1, ptr %p
  %next = getelementptr inbounds i8, ptr %p, i64 4
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@may_wrap(
; CHECK: %p = phi ptr
define void @may_wrap(ptr %start, ptr %other) {
entry:
  %end = getelementptr inbounds i8, ptr %start, i64 16
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i32 1, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@ordered_test(
; CHECK: %p = phi ptr
define void @ordered_test(ptr %start, ptr %other) {
entry:
  %end = getelementptr inbounds i8, ptr %start, i64 16
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i32 1, ptr %p
  %next = getelementptr inbounds i8, ptr %p, i64 4
  %more = icmp ult ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
