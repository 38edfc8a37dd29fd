; A load is assembled from parts only if every path has the value of every part.
; RUN: opt -S -passes=gvn %s | FileCheck %s

; CHECK-LABEL: define {{.*}}@assembled(
; CHECK-NOT: load
; CHECK: ret i32
define i32 @assembled(ptr %p, ptr %q, i1 %c, i16 %a, i16 %b, i32 %whole) {
  %high = getelementptr i8, ptr %p, i64 2
  br i1 %c, label %left, label %right
left:
  store i16 %a, ptr %p
  store i16 %b, ptr %high
  br label %join
right:
  store i32 %whole, ptr %p
  store i16 %a, ptr %high
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@may_be_overwritten(
; CHECK: load i32
define i32 @may_be_overwritten(ptr %p, ptr %q, i1 %c, i16 %a, i16 %b, i32 %whole) {
  %high = getelementptr i8, ptr %p, i64 2
  br i1 %c, label %left, label %right
left:
  store i16 %a, ptr %p
  store i16 %b, ptr %high
  store i8 0, ptr %q
  br label %join
right:
  store i32 %whole, ptr %p
  store i16 %a, ptr %high
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@part_is_missing(
; CHECK: load i32
define i32 @part_is_missing(ptr %p, ptr %q, i1 %c, i16 %a, i16 %b, i32 %whole) {
  %high = getelementptr i8, ptr %p, i64 2
  br i1 %c, label %left, label %right
left:
  store i16 %a, ptr %p
  br label %join
right:
  store i32 %whole, ptr %p
  store i16 %a, ptr %high
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@volatile(
; CHECK: load volatile i32
define i32 @volatile(ptr %p, ptr %q, i1 %c, i16 %a, i16 %b, i32 %whole) {
  %high = getelementptr i8, ptr %p, i64 2
  br i1 %c, label %left, label %right
left:
  store i16 %a, ptr %p
  store i16 %b, ptr %high
  br label %join
right:
  store i32 %whole, ptr %p
  store i16 %a, ptr %high
  br label %join
join:
  %v = load volatile i32, ptr %p
  ret i32 %v
}
