; RUN: opt -S -passes=licm -verify-memoryssa %s | FileCheck %s

@g = global i32 0
declare void @use(i32) memory(none) nounwind willreturn
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @llvm.experimental.noalias.scope.decl(metadata)
@weak = extern_weak global i32
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @harmless(ptr) memory(none) nounwind willreturn speculatable
declare i32 @vote(i32) memory(none) nounwind willreturn convergent
declare i32 @measure(ptr) memory(argmem: read) nounwind willreturn

; An unsigned division by a constant other than zero cannot fault.
; CHECK-LABEL: @unsigned_division(
; CHECK: %v = 
; CHECK: loop:
define void @unsigned_division(i32 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = udiv i32 %x, 7
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Nor can a signed one by 7.
; CHECK-LABEL: @signed_division(
; CHECK: %v = 
; CHECK: loop:
define void @signed_division(i32 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = sdiv i32 %x, 7
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; One by -1 overflows for the least integer.
; CHECK-LABEL: @signed_division_by_minus_one(
; CHECK: then:
; CHECK-NEXT: %v = 
define void @signed_division_by_minus_one(i32 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = sdiv i32 %x, -1
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A call that touches no memory may still have undefined behaviour.
; CHECK-LABEL: @call_that_is_not_speculatable(
; CHECK: then:
; CHECK-NEXT: %v = 
define void @call_that_is_not_speculatable(i32 %x) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = call i32 @pure(i32 %x)
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare i32 @demanding(ptr dereferenceable(4)) memory(none) nounwind willreturn speculatable

; What the declaration demands of an argument cannot be dropped from one call.
; CHECK-LABEL: @declaration_demands_more(
; CHECK: then:
; CHECK-NEXT: call i32 @demanding(
define void @declaration_demands_more(ptr %p) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %exit
then:
  %v = call i32 @demanding(ptr %p)
  call void @use(i32 %v)
  br label %loop
exit:
  ret void
}

; A `speculatable` one runs early. It loses `noundef`, and keeps what only gives poison.
; CHECK-LABEL: @speculatable_call(
; CHECK: %v = call i32 @harmless(ptr nonnull %p)
; CHECK: loop:
define void @speculatable_call(ptr %p) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = call noundef i32 @harmless(ptr noundef nonnull %p)
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The same goes for the metadata of a load.
; CHECK-LABEL: @load_loses_noundef(
; CHECK: %v = load i32, ptr @g, align 4, !range !{{[0-9]+$}}
; CHECK: loop:
define void @load_loses_noundef() {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr @g, !range !{i32 0, i32 9}, !noundef !{}
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A load that was sure to run keeps it.
; CHECK-LABEL: @certain_load_keeps_noundef(
; CHECK: %v = load i32, ptr @g, align 4, !noundef
; CHECK: loop:
define void @certain_load_keeps_noundef() {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g, !noundef !{}
  call void @use(i32 %v)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A field within the dereferenceable bytes can be read.
; CHECK-LABEL: @field_of_argument(
; CHECK: %v = 
; CHECK: loop:
define void @field_of_argument(ptr align 4 dereferenceable(8) %p) {
entry:
  %field = getelementptr inbounds i8, ptr %p, i64 4
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %field
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A weak global may be null.
; CHECK-LABEL: @weak_global(
; CHECK: then:
; CHECK-NEXT: %v = 
define void @weak_global() {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr @weak
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; `dereferenceable_or_null` is enough if the pointer is certain not to be null.
; CHECK-LABEL: @not_null(
; CHECK: %v = 
; CHECK: loop:
define void @not_null(ptr align 4 dereferenceable_or_null(4) nonnull noundef %p) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %p
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; `nonnull` without `noundef` only makes null poison.
; CHECK-LABEL: @null_or_poison(
; CHECK: then:
; CHECK-NEXT: %v = 
define void @null_or_poison(ptr align 4 dereferenceable_or_null(4) nonnull %p) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr %p
  call void @use(i32 %v)
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A volatile load runs as often as it did.
; CHECK-LABEL: @volatile_load(
; CHECK: loop:
; CHECK: %v = 
define void @volatile_load() {
entry:
  br label %loop
loop:
  %v = load volatile i32, ptr @g
  call void @use(i32 %v)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A convergent call stays among the threads that made it.
; CHECK-LABEL: @convergent_call(
; CHECK: loop:
; CHECK: %v = 
define void @convergent_call(i32 %x) convergent {
entry:
  br label %loop
loop:
  %v = call i32 @vote(i32 %x)
  call void @use(i32 %v)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A load that leaves its loop leaves its access group, and keeps its type.
; CHECK-LABEL: @leaves_access_group(
; CHECK: %v = load i32, ptr %p, align 4, !tbaa !{{[0-9]+$}}
; CHECK: loop:
define void @leaves_access_group(ptr %p) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p, !tbaa !4, !llvm.access.group !6
  call void @use(i32 %v)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit, !llvm.loop !7
exit:
  ret void
}

; A scope that is declared before the loop holds across its iterations.
; CHECK-LABEL: @scope_around_loop(
; CHECK: %v = 
; CHECK: loop:
define void @scope_around_loop(ptr %p, ptr %q) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !10)
  br label %loop
loop:
  %v = call i32 @measure(ptr %p), !alias.scope !10
  store i32 %v, ptr %q, !noalias !10
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; One that is declared in the loop does not rule out the last iteration's store.
; CHECK-LABEL: @scope_in_loop(
; CHECK: loop:
; CHECK: %v = 
define void @scope_in_loop(ptr %p) {
entry:
  br label %loop
loop:
  %q = call ptr @next_place()
  call void @llvm.experimental.noalias.scope.decl(metadata !10)
  %v = call i32 @measure(ptr %p), !alias.scope !10
  store i32 %v, ptr %q, !noalias !10
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The same holds for a load.
; CHECK-LABEL: @scope_of_load_in_loop(
; CHECK: loop:
; CHECK: %v = 
define void @scope_of_load_in_loop(ptr %p) {
entry:
  br label %loop
loop:
  %q = call ptr @next_place()
  call void @llvm.experimental.noalias.scope.decl(metadata !10)
  %v = load i32, ptr %p, !alias.scope !10
  store i32 0, ptr %q, !noalias !10
  call void @use(i32 %v)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare ptr @next_place() memory(inaccessiblemem: readwrite) nounwind willreturn

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = distinct !{}
!7 = distinct !{!7, !{!"llvm.loop.parallel_accesses", !6}}
!8 = distinct !{!8}
!9 = distinct !{!9, !8}
!10 = !{!9}
