; RUN: opt -disable-output -passes=licm -pass-remarks=licm -pass-remarks-missed=licm %s 2>&1 | grep "'" | FileCheck %s

@g = global i32 0
declare void @use(i32) memory(none) nounwind willreturn
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @pure(i32) memory(none) nounwind willreturn

; Loads and calls are counted apart. Only a load that stays is reported.
; CHECK: licm in hoists: '%a = load{{.*}}': loads hoisted
; CHECK-NEXT: licm in hoists: '%b = call{{.*}}': calls hoisted
; CHECK-NEXT: licm in hoists: '%d = load{{.*}}': kept, because its address changes in the loop
define void @hoists() {
entry:
  br label %loop
loop:
  %p = call ptr @next_place()
  %a = load i32, ptr @g
  %b = call i32 @pure(i32 %a)
  %d = load i32, ptr %p
  %sum = add i32 %b, %d
  call void @use(i32 %sum)
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare ptr @next_place() memory(inaccessiblemem: readwrite) nounwind willreturn

; A promotion is reported at its store.
; CHECK-NEXT: licm in promotes: '%v = load{{.*}}': kept, because its value is not known on every path
; CHECK-NEXT: licm in promotes: 'store{{.*}}': locations promoted with their stores
define void @promotes() {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Where a new store could race, only the loads go.
; CHECK-NEXT: licm in promotes_loads: '%v = load{{.*}}': kept, because its value is not known on every path
; CHECK-NEXT: licm in promotes_loads: 'store{{.*}}': locations promoted for their loads alone
define void @promotes_loads() {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare i1 @complain() cold nounwind

; A promotion that has to work round a cold call says so.
; CHECK-NEXT: licm in promotes_around_call: '%v = load{{.*}}': kept, because its value is not known on every path
; CHECK-NEXT: licm in promotes_around_call: '%v = load{{.*}}': locations promoted around a cold call
define void @promotes_around_call() {
entry:
  br label %loop
loop:
  %v = load i32, ptr @g
  %w = add i32 %v, 1
  store i32 %w, ptr @g
  %full = icmp eq i32 %w, 1000
  br i1 %full, label %rare, label %latch
rare:
  %gone = call i1 @complain()
  br i1 %gone, label %exit, label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A load that cannot be promoted round one is not reported twice.
; CHECK-NEXT: licm in cannot_reload: '%v = load{{.*}}': kept, because its value is not known on every path
define void @cannot_reload(ptr %p) {
entry:
  br label %loop
loop:
  %v = load i32, ptr %p
  %full = icmp eq i32 %v, 1000
  br i1 %full, label %rare, label %latch
rare:
  %gone = call i1 @complain()
  br i1 %gone, label %exit, label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; With no load there is nothing to gain. The reason is given once for the location.
; CHECK-NEXT: licm in may_race: 'store i32 1{{.*}}': kept, because a new store could race or fault
define void @may_race() {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  br i1 %c, label %then, label %latch
then:
  store i32 1, ptr @g
  store i32 2, ptr @g
  br label %latch
latch:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-NOT: remark
