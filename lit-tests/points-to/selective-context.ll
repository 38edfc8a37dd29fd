; RUN: opt -S -passes='default<O2>' %s | FileCheck %s
; RUN: opt -S -passes='require<selective-points-to>,gvn' %s | FileCheck %s
; RUN: opt -S -passes='require<points-to>,gvn' %s | FileCheck --check-prefix=PLAIN %s

@a = internal global [4 x i32] zeroinitializer
@b = internal global [4 x i32] zeroinitializer
@c = internal global [4 x i32] zeroinitializer
@d = internal global [4 x i32] zeroinitializer

; CHECK-LABEL: define {{.*}} @apart_in_each_call(
; CHECK-NOT: load
; CHECK: ret i32 %x
; PLAIN-LABEL: define {{.*}} @apart_in_each_call(
; PLAIN: load i32
; PLAIN-LABEL: define {{.*}} @same_in_one_call(
define internal i32 @apart_in_each_call(ptr %p, ptr %q, i32 %x) noinline {
  store i32 %x, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define {{.*}} @same_in_one_call(
; CHECK: %v = load i32
; CHECK-NEXT: ret i32 %v
define internal i32 @same_in_one_call(ptr %p, ptr %q, i32 %x) noinline {
  store i32 %x, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @calls(i32 %x) {
  %first = call i32 @apart_in_each_call(ptr @a, ptr @b, i32 %x)
  %second = call i32 @apart_in_each_call(ptr @b, ptr @a, i32 %first)
  %third = call i32 @same_in_one_call(ptr @c, ptr @d, i32 %second)
  %fourth = call i32 @same_in_one_call(ptr @d, ptr @d, i32 %third)
  ret i32 %fourth
}
