; RUN: opt -disable-output -passes='print<memoryssa>' %s 2>&1 | FileCheck %s

@flag = global i32 0
@g = global i32 0
@h = global i32 0
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @by_value(ptr byval(i32)) memory(argmem: read) nounwind willreturn

; Two selects on one condition are apart within an iteration, but the condition may differ in the next.
; CHECK-LABEL: for function: selects
; CHECK: [[PHI:[0-9]+]] = MemoryPhi
; CHECK: MemoryUse([[PHI]])
define void @selects() {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  %x = select i1 %c, ptr @g, ptr @h
  %y = select i1 %c, ptr @h, ptr @g
  %v = load i32, ptr %x
  store i32 1, ptr %y
  %more = load volatile i1, ptr @flag
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A call that reads one element may read what the last iteration stored to the next.
; CHECK-LABEL: for function: call_reads_element
; CHECK: [[PHI:[0-9]+]] = MemoryPhi
; CHECK: MemoryUse([[PHI]])
define void @call_reads_element(ptr noalias %p) {
entry:
  br label %loop
loop:
  %c = call i1 @again()
  %i = zext i1 %c to i64
  %x = getelementptr inbounds i32, ptr %p, i64 %i
  %y = getelementptr inbounds i8, ptr %x, i64 4
  %v = call i32 @by_value(ptr byval(i32) %x)
  store i32 1, ptr %y
  %more = load volatile i1, ptr @flag
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A slot made in a loop is a new one each time, so two offsets that are apart in one are apart in any two.
; CHECK-LABEL: for function: slot_in_loop
; CHECK: MemoryUse(liveOnEntry)
define void @slot_in_loop() {
entry:
  br label %loop
loop:
  %x = alloca [2 x i32]
  %y = getelementptr inbounds i8, ptr %x, i64 4
  %v = load i32, ptr %x
  store i32 1, ptr %y
  %more = load volatile i1, ptr @flag
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
