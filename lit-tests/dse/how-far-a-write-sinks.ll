; RUN: opt -S -passes='dse<sink-stores>' -verify-memoryssa %s | FileCheck %s
; RUN: opt -S -passes=dse %s | FileCheck %s --check-prefix=OFF

declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @__gxx_personality_v0(...)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @work() nosync

; A store moves to the side that needs it, but only when asked to.
; CHECK-LABEL: @sinks(
; CHECK: keep:
; CHECK-NEXT: store i32 0
; OFF-LABEL: @sinks(
; OFF-NEXT: entry:
; OFF-NEXT: store i32 0
define void @sinks(ptr noalias %p, i1 %c) {
entry:
  store i32 0, ptr %p
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; It stays in a function that asks for small code.
; CHECK-LABEL: @stays_when_small(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_when_small(ptr noalias %p, i1 %c) optsize {
entry:
  store i32 0, ptr %p
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; A volatile store stays.
; CHECK-LABEL: @stays_when_volatile(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_when_volatile(ptr noalias %p, i1 %c) {
entry:
  store volatile i32 0, ptr %p
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; So does an atomic one.
; CHECK-LABEL: @stays_when_atomic(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_when_atomic(ptr noalias %p, i1 %c) {
entry:
  store atomic i32 0, ptr %p unordered, align 4
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; A store does not pass a call, across which its value would need a register.
; CHECK-LABEL: @stays_before_call(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_before_call(ptr noalias %p) {
entry:
  store i32 0, ptr %p
  %c = call i1 @again()
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; A memset does.
; CHECK-LABEL: @memset_passes_call(
; CHECK: keep:
; CHECK-NEXT: call void @llvm.memset
define void @memset_passes_call(ptr noalias %p) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  %c = call i1 @again()
  br i1 %c, label %set, label %keep
set:
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 64, i1 false)
  ret void
keep:
  ret void
}

; Nothing passes a read of its bytes.
; CHECK-LABEL: @stays_before_read(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_before_read(ptr noalias %p, i32 %x) {
entry:
  store i32 0, ptr %p
  %v = load i32, ptr %p
  %c = icmp eq i32 %v, %x
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; A store passes one branch after another.
; CHECK-LABEL: @passes_two_branches(
; CHECK: keep:
; CHECK-NEXT: store i32 0
define void @passes_two_branches(ptr noalias %p, i1 %c, i1 %d) {
entry:
  store i32 0, ptr %p
  br i1 %c, label %set, label %next
next:
  br i1 %d, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

; A store is not repeated in two places.
; CHECK-LABEL: @stays_if_needed_twice(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_if_needed_twice(ptr noalias %p, i32 %x) {
entry:
  store i32 0, ptr %p
  switch i32 %x, label %set [ i32 0, label %one i32 1, label %two ]
set:
  store i32 1, ptr %p
  ret void
one:
  ret void
two:
  ret void
}

; A memset is.
; CHECK-LABEL: @memset_is_repeated(
; CHECK: one:
; CHECK-NEXT: call void @llvm.memset
; CHECK: two:
; CHECK-NEXT: call void @llvm.memset
define void @memset_is_repeated(ptr noalias %p, i32 %x) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  switch i32 %x, label %set [ i32 0, label %one i32 1, label %two ]
set:
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 64, i1 false)
  ret void
one:
  ret void
two:
  ret void
}

; A switch with more than four targets is not searched.
; CHECK-LABEL: @stays_before_large_switch(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_before_large_switch(ptr noalias %p, i32 %x) {
entry:
  store i32 0, ptr %p
  switch i32 %x, label %keep [ i32 0, label %set0 i32 1, label %set1 i32 2, label %set2 i32 3, label %set3 ]
set0:
  store i32 1, ptr %p
  ret void
set1:
  store i32 2, ptr %p
  ret void
set2:
  store i32 3, ptr %p
  ret void
set3:
  store i32 4, ptr %p
  ret void
keep:
  ret void
}

; A store is not worth a new block on an edge.
; CHECK-LABEL: @stays_before_critical_edge(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_before_critical_edge(ptr noalias %p, i1 %c) {
entry:
  store i32 0, ptr %p
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  br label %join
join:
  ret void
}

; A memset is, and runs on that edge alone.
; CHECK-LABEL: @memset_splits_edge(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1 %c
; CHECK: call void @llvm.memset.p0.i64(ptr %p, i8 0
; CHECK-NEXT: br label %join
define void @memset_splits_edge(ptr noalias %p, i1 %c) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  br i1 %c, label %set, label %join
set:
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 64, i1 false)
  br label %join
join:
  ret void
}

; A memset passes two branches at once if it is needed on both sides of the first.
; CHECK-LABEL: @memset_passes_inner_branch(
; CHECK: one:
; CHECK-NEXT: call void @llvm.memset
; CHECK: two:
; CHECK-NEXT: call void @llvm.memset
define void @memset_passes_inner_branch(ptr noalias %p, i1 %c, i1 %d) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  br i1 %c, label %one, label %next
one:
  ret void
next:
  br i1 %d, label %set, label %two
set:
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 64, i1 false)
  ret void
two:
  ret void
}

; A store does not, as it would be needed twice.
; CHECK-LABEL: @stays_before_inner_branch(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_before_inner_branch(ptr noalias %p, i1 %c, i1 %d) {
entry:
  store i32 0, ptr %p
  br i1 %c, label %one, label %next
one:
  ret void
next:
  br i1 %d, label %set, label %two
set:
  store i32 1, ptr %p
  ret void
two:
  ret void
}

; A memset does not pass a join, where the other path did not make it.
; CHECK-LABEL: @memset_stops_before_join(
; CHECK: call void @llvm.memset.p0.i64(ptr %p, i8 0
; CHECK-NEXT: br label %join
; CHECK-NOT: i8 0, i64 64
define void @memset_stops_before_join(ptr noalias %p, i1 %c, i1 %b, i1 %d) {
entry:
  br i1 %b, label %start, label %join
start:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  br i1 %c, label %set, label %join
join:
  br i1 %d, label %set, label %keep
set:
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 64, i1 false)
  ret void
keep:
  ret void
}

; The search is bounded: a memset passes 24 branches, and stops before the next.
; CHECK-LABEL: @memset_stops_in_long_ladder(
; CHECK: b24:
; CHECK-NEXT: call void @llvm.memset
define void @memset_stops_in_long_ladder(ptr noalias %p, i32 %x) {
entry:
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  %c0 = icmp eq i32 %x, 0
  br i1 %c0, label %set, label %b1
b1:
  %c1 = icmp eq i32 %x, 1
  br i1 %c1, label %set, label %b2
b2:
  %c2 = icmp eq i32 %x, 2
  br i1 %c2, label %set, label %b3
b3:
  %c3 = icmp eq i32 %x, 3
  br i1 %c3, label %set, label %b4
b4:
  %c4 = icmp eq i32 %x, 4
  br i1 %c4, label %set, label %b5
b5:
  %c5 = icmp eq i32 %x, 5
  br i1 %c5, label %set, label %b6
b6:
  %c6 = icmp eq i32 %x, 6
  br i1 %c6, label %set, label %b7
b7:
  %c7 = icmp eq i32 %x, 7
  br i1 %c7, label %set, label %b8
b8:
  %c8 = icmp eq i32 %x, 8
  br i1 %c8, label %set, label %b9
b9:
  %c9 = icmp eq i32 %x, 9
  br i1 %c9, label %set, label %b10
b10:
  %c10 = icmp eq i32 %x, 10
  br i1 %c10, label %set, label %b11
b11:
  %c11 = icmp eq i32 %x, 11
  br i1 %c11, label %set, label %b12
b12:
  %c12 = icmp eq i32 %x, 12
  br i1 %c12, label %set, label %b13
b13:
  %c13 = icmp eq i32 %x, 13
  br i1 %c13, label %set, label %b14
b14:
  %c14 = icmp eq i32 %x, 14
  br i1 %c14, label %set, label %b15
b15:
  %c15 = icmp eq i32 %x, 15
  br i1 %c15, label %set, label %b16
b16:
  %c16 = icmp eq i32 %x, 16
  br i1 %c16, label %set, label %b17
b17:
  %c17 = icmp eq i32 %x, 17
  br i1 %c17, label %set, label %b18
b18:
  %c18 = icmp eq i32 %x, 18
  br i1 %c18, label %set, label %b19
b19:
  %c19 = icmp eq i32 %x, 19
  br i1 %c19, label %set, label %b20
b20:
  %c20 = icmp eq i32 %x, 20
  br i1 %c20, label %set, label %b21
b21:
  %c21 = icmp eq i32 %x, 21
  br i1 %c21, label %set, label %b22
b22:
  %c22 = icmp eq i32 %x, 22
  br i1 %c22, label %set, label %b23
b23:
  %c23 = icmp eq i32 %x, 23
  br i1 %c23, label %set, label %b24
b24:
  %c24 = icmp eq i32 %x, 24
  br i1 %c24, label %set, label %b25
set:
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 64, i1 false)
  ret void
b25:
  ret void
}

; A constant that only the landing pad needs is stored there.
; CHECK-LABEL: @sinks_into_pad(
; CHECK: landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: store i32 0
define void @sinks_into_pad(ptr noalias %p) personality ptr @__gxx_personality_v0 {
entry:
  store i32 0, ptr %p
  invoke void @work() to label %set unwind label %pad
set:
  store i32 1, ptr %p
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; Any other value would need a register across the call.
; CHECK-LABEL: @variable_stays_before_invoke(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @variable_stays_before_invoke(ptr noalias %p, i32 %x) personality ptr @__gxx_personality_v0 {
entry:
  store i32 %x, ptr %p
  invoke void @work() to label %set unwind label %pad
set:
  store i32 1, ptr %p
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; The store stays if the callee may write the bytes before it throws.
; CHECK-LABEL: @stays_before_invoke_that_writes(
; CHECK-NEXT: entry:
; CHECK-NEXT: store
define void @stays_before_invoke_that_writes(ptr %p) personality ptr @__gxx_personality_v0 {
entry:
  store i32 0, ptr %p
  invoke void @work() memory(write) to label %set unwind label %pad
set:
  store i32 1, ptr %p
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; A pad that two calls share gets one store.
; CHECK-LABEL: @sinks_into_shared_pad(
; CHECK: landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: store i32 0
; CHECK-NEXT: resume
define void @sinks_into_shared_pad(ptr noalias %p) personality ptr @__gxx_personality_v0 {
entry:
  store i32 0, ptr %p
  invoke void @work() to label %next unwind label %pad
next:
  invoke void @work() to label %set unwind label %pad
set:
  store i32 1, ptr %p
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; A store that moves loses its scopes, and keeps its type.
; CHECK-LABEL: @loses_scopes(
; CHECK: keep:
; CHECK-NEXT: store i32 0, ptr %p, align 4, !tbaa !{{[0-9]+$}}
define void @loses_scopes(ptr noalias %p, i1 %c) {
entry:
  store i32 0, ptr %p, !tbaa !4, !noalias !8
  br i1 %c, label %set, label %keep
set:
  store i32 1, ptr %p
  ret void
keep:
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = distinct !{!6}
!7 = distinct !{!7, !6}
!8 = !{!7}
