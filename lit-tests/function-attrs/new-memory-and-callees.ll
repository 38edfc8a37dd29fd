; RUN: opt -S -passes=function-attrs %s | FileCheck %s

@g = global i32 0
@shared = global ptr null
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare ptr @strcpy(ptr, ptr)

; New memory or null is a `noalias` result.
; CHECK: define noalias {{(noundef )?}}ptr @new_or_null(
define ptr @new_or_null(i1 %c) {
  %p = call ptr @malloc(i64 8)
  %r = select i1 %c, ptr %p, ptr null
  ret ptr %r
}

; A global is not.
; CHECK: define {{(noundef )?}}ptr @new_or_global(
define ptr @new_or_global(i1 %c) {
  %p = call ptr @malloc(i64 8)
  %r = select i1 %c, ptr %p, ptr @g
  ret ptr %r
}

; Poison may be taken for new memory, also round a loop.
; CHECK: define noalias {{(noundef )?}}ptr @new_or_poison(
define ptr @new_or_poison(i1 %c) {
entry:
  %p = call ptr @malloc(i64 8)
  br i1 %c, label %loop, label %exit
loop:
  %q = phi ptr [ %p, %entry ], [ %q, %loop ]
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  %r = phi ptr [ poison, %entry ], [ %q, %loop ]
  ret ptr %r
}

; To give away what the block holds is not to give away the block.
; CHECK: define noalias {{(noundef )?}}ptr @publishes_contents(
define ptr @publishes_contents(i1 %c) {
  %p = call ptr @malloc(i64 8)
  store ptr @g, ptr %p
  %held = load ptr, ptr %p
  store ptr %held, ptr @shared
  ret ptr %p
}

; To give away a pointer into it is.
; CHECK: define {{(noundef )?}}ptr @publishes_block(
define ptr @publishes_block(i1 %c) {
  %p = call ptr @malloc(i64 8)
  %inner = getelementptr i8, ptr %p, i64 4
  store ptr %inner, ptr @shared
  ret ptr %p
}

; A library function that does not use the heap frees nothing.
; CHECK: Function Attrs:{{.*}} nofree{{.*[[:space:]]define .*}}@copies_string(
define void @copies_string(ptr %to, ptr %from) {
  %r = call ptr @strcpy(ptr %to, ptr %from)
  ret void
}

; `strcpy` gives its first argument away only by returning it.
; CHECK: define ptr @returns_copy(ptr {{.*}}captures(ret: address, provenance) %to,
define ptr @returns_copy(ptr %to, ptr %from) {
  %r = call ptr @strcpy(ptr %to, ptr %from)
  ret ptr %r
}

; `free` frees.
; CHECK-NOT: nofree
; CHECK: define {{.*}}@releases(
define void @releases(ptr %p) {
  call void @free(ptr %p)
  ret void
}

; A caller learns from its callee, wherever that stands in the module.
; CHECK: Function Attrs:{{.*}} norecurse {{.*}}memory(none){{.*[[:space:]]define .*}}@top(
define i32 @top(i32 %x) {
  %r = call i32 @middle(i32 %x)
  ret i32 %r
}

define i32 @middle(i32 %x) {
  %r = call i32 @bottom(i32 %x)
  ret i32 %r
}

; CHECK: Function Attrs:{{.*}} memory(none){{.*[[:space:]]define .*}}@bottom(
define i32 @bottom(i32 %x) {
  ret i32 %x
}

; Functions that call each other are solved together.
; CHECK: Function Attrs:{{.*}} nounwind memory(none){{.*[[:space:]]define .*}}@is_even(
define i1 @is_even(i8 %n) {
entry:
  %zero = icmp eq i8 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i8 %n, 1
  %r = call i1 @is_odd(i8 %m)
  ret i1 %r
done:
  ret i1 true
}

; They recurse, although neither names itself.
; CHECK-NOT: norecurse
; CHECK: define {{.*}}@is_odd(
define i1 @is_odd(i8 %n) {
entry:
  %zero = icmp eq i8 %n, 0
  br i1 %zero, label %done, label %more
more:
  %m = sub i8 %n, 1
  %r = call i1 @is_even(i8 %m)
  ret i1 %r
done:
  ret i1 false
}
