; An access, a branch or an assumption shows that a pointer is not null, and phis and `inbounds` offsets pass that on.
; RUN: opt -S -passes='correlated-propagation' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; A pointer that was read, and then steps `inbounds`, is never null.
; CHECK-LABEL: define {{.*}}@walks(
; CHECK: ret i1 false
define i1 @walks(ptr noundef %start, i8 noundef %n) {
entry:
  %v = load i8, ptr %start
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %next = getelementptr inbounds i8, ptr %p, i64 1
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; A step without the flag may wrap to null.
; CHECK-LABEL: define {{.*}}@may_wrap(
; CHECK: ret i1 %null
define i1 @may_wrap(ptr noundef %start, i8 noundef %n) {
entry:
  %v = load i8, ptr %start
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %next = getelementptr i8, ptr %p, i64 1
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; The first value has to be known too.
; CHECK-LABEL: define {{.*}}@never_read(
; CHECK: ret i1 %null
define i1 @never_read(ptr noundef %start, i8 noundef %n) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %next = getelementptr inbounds i8, ptr %p, i64 1
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; A volatile access may be to null.
; CHECK-LABEL: define {{.*}}@volatile_read(
; CHECK: ret i1 %null
define i1 @volatile_read(ptr noundef %start, i8 noundef %n) {
entry:
  %v = load volatile i8, ptr %start
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %next = getelementptr inbounds i8, ptr %p, i64 1
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; An access of no bytes shows nothing.
; CHECK-LABEL: define {{.*}}@empty_read(
; CHECK: ret i1 %null
define i1 @empty_read(ptr noundef %start, i8 noundef %n) {
entry:
  %v = load {}, ptr %start
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %next = getelementptr inbounds i8, ptr %p, i64 1
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; An access at an `inbounds` offset shows that the base is not null.
; CHECK-LABEL: define {{.*}}@field_written(
; CHECK: ret i1 false
define i1 @field_written(ptr noundef %p) {
  %field = getelementptr inbounds i8, ptr %p, i64 8
  store i8 1, ptr %field
  br label %next
next:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; Any other offset may lead from null to an object.
; CHECK-LABEL: define {{.*}}@offset_written(
; CHECK: ret i1 %null
define i1 @offset_written(ptr noundef %p) {
  %field = getelementptr i8, ptr %p, i64 8
  store i8 1, ptr %field
  br label %next
next:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; A pointer that is only stored may be null.
; CHECK-LABEL: define {{.*}}@only_stored(
; CHECK: ret i1 %null
define i1 @only_stored(ptr noundef %p, ptr %to) {
  store ptr %p, ptr %to
  br label %next
next:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; An access on one path says nothing of the other.
; CHECK-LABEL: define {{.*}}@read_on_one_path(
; CHECK: ret i1 %null
define i1 @read_on_one_path(ptr noundef %p, i1 noundef %c) {
  br i1 %c, label %read, label %join
read:
  %v = load i8, ptr %p
  br label %join
join:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; Each value of a phi is judged on its own edge.
; CHECK-LABEL: define {{.*}}@tested_on_its_edge(
; CHECK: ret i1 false
define i1 @tested_on_its_edge(ptr noundef %a, ptr noundef %b) {
  %t = icmp ne ptr %a, null
  br i1 %t, label %first, label %second
first:
  br label %join
second:
  store i8 0, ptr %b
  br label %join
join:
  %p = phi ptr [ %a, %first ], [ %b, %second ]
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; This edge is taken when the pointer is null.
; CHECK-LABEL: define {{.*}}@null_on_its_edge(
; CHECK: ret i1 %null
define i1 @null_on_its_edge(ptr noundef %a, ptr noundef %b) {
  %t = icmp eq ptr %a, null
  br i1 %t, label %first, label %second
first:
  br label %join
second:
  store i8 0, ptr %b
  br label %join
join:
  %p = phi ptr [ %a, %first ], [ %b, %second ]
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; A block that both outcomes reach learns nothing.
; CHECK-LABEL: define {{.*}}@both_outcomes(
; CHECK: ret i1 %null
define i1 @both_outcomes(ptr noundef %p) {
  %t = icmp ne ptr %p, null
  br i1 %t, label %join, label %other
other:
  br label %join
join:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; An assumption counts as a test.
; CHECK-LABEL: define {{.*}}@assumed(
; CHECK: ret i1 false
define i1 @assumed(ptr noundef %start, i8 noundef %n) {
entry:
  %t = icmp ne ptr %start, null
  call void @llvm.assume(i1 %t)
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %next = getelementptr inbounds i8, ptr %p, i64 1
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  %null = icmp eq ptr %p, null
  ret i1 %null
}

; An assumption on one path does not hold on the other.
; CHECK-LABEL: define {{.*}}@assumed_on_one_path(
; CHECK: ret i1 %null
define i1 @assumed_on_one_path(ptr noundef %p) {
  %t = icmp ne ptr %p, null
  br i1 %t, label %sure, label %join
sure:
  call void @llvm.assume(i1 %t)
  br label %join
join:
  %null = icmp eq ptr %p, null
  ret i1 %null
}
