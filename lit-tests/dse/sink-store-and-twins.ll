; A store sinks to the one side that needs it, unless something on the way may read or write its bytes.
; RUN: opt -S -passes='dse<sink-stores>' %s | FileCheck %s

; CHECK-LABEL: define {{.*}}@sinks(
; CHECK-NEXT: br i1
; CHECK: keep:
; CHECK-NEXT: store i32 0, ptr %p
define void @sinks(ptr %p, ptr %q, i1 %c) {
  store i32 0, ptr %p
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; CHECK-LABEL: define {{.*}}@read_between(
; CHECK-NEXT: store i32 0, ptr %p
define void @read_between(ptr %p, ptr %q, i1 %c) {
  store i32 0, ptr %p
  %seen = load i32, ptr %q
  br i1 %c, label %set, label %keep
set:
  store i32 %seen, ptr %p
  ret void
keep:
  ret void
}

; CHECK-LABEL: define {{.*}}@written_between(
; CHECK-NEXT: store i32 0, ptr %p
define void @written_between(ptr %p, ptr %q, i1 %c) {
  store i32 0, ptr %p
  store i32 2, ptr %q
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; CHECK-LABEL: define {{.*}}@partly_overwritten(
; CHECK-NEXT: store i32 0, ptr %p
define void @partly_overwritten(ptr %p, ptr %q, i1 %c) {
  store i32 0, ptr %p
  br i1 %c, label %set, label %keep
set:
  store i16 1, ptr %p
  ret void
keep:
  ret void
}
