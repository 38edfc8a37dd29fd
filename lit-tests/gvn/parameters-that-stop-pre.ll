; RUN: opt -S -passes=gvn %s | FileCheck %s --check-prefixes=CHECK,PRE
; RUN: opt -S -passes='gvn<no-pre>' %s | FileCheck %s --check-prefixes=CHECK,NONE

; CHECK-LABEL: @fast(
; CHECK: join:
; PRE-NEXT: phi
; NONE-NEXT: load
define i32 @fast(ptr %p, i1 %c) {
  br i1 %c, label %set, label %other
set:
  store i32 1, ptr %p
  br label %join
other:
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @optsize(
; CHECK: join:
; CHECK-NEXT: load
define i32 @optsize(ptr %p, i1 %c) optsize {
  br i1 %c, label %set, label %other
set:
  store i32 1, ptr %p
  br label %join
other:
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @optdebug(
; CHECK: join:
; CHECK-NEXT: load
define i32 @optdebug(ptr %p, i1 %c) optdebug {
  br i1 %c, label %set, label %other
set:
  store i32 1, ptr %p
  br label %join
other:
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}
