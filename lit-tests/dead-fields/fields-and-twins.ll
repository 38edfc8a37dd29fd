; A load folds and a store goes only if all the accesses of those bytes are known to allow it.
; RUN: opt -S -passes=dead-fields %s | FileCheck %s

declare void @use(ptr)

; CHECK-LABEL: define {{.*}}@folded(
; CHECK-NOT: store
; CHECK: ret i32 3
define i32 @folded(i32 %x, i1 %c) {
  %node = alloca [2 x i32]
  %second = getelementptr i8, ptr %node, i64 4
  store i32 3, ptr %node
  store i32 %x, ptr %second
  %v = load i32, ptr %node
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@two_values(
; CHECK: store i32 3
; CHECK: store i32 4
; CHECK: ret i32 %v
define i32 @two_values(i32 %x, i1 %c) {
  %node = alloca [2 x i32]
  %second = getelementptr i8, ptr %node, i64 4
  store i32 3, ptr %node
  store i32 %x, ptr %second
  store i32 4, ptr %node
  %v = load i32, ptr %node
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@straddles(
; CHECK: store i32 3
; CHECK: store i32 %x
; CHECK: ret i32 %v
define i32 @straddles(i32 %x, i1 %c) {
  %node = alloca [2 x i32]
  %second = getelementptr i8, ptr %node, i64 4
  store i32 3, ptr %node
  store i32 %x, ptr %second
  %middle = getelementptr i8, ptr %node, i64 2
  %v = load i32, ptr %middle, align 2
  ret i32 %v
}

; CHECK-LABEL: define {{.*}}@escapes(
; CHECK: store i32 3
; CHECK: store i32 %x
; CHECK: ret i32 %v
define i32 @escapes(i32 %x, i1 %c) {
  %node = alloca [2 x i32]
  %second = getelementptr i8, ptr %node, i64 4
  store i32 3, ptr %node
  store i32 %x, ptr %second
  call void @use(ptr %node)
  %v = load i32, ptr %node
  ret i32 %v
}
