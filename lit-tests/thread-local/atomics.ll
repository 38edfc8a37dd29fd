; RUN: opt -S -passes='require<points-to>,thread-local-atomics' -verify-each -verify-memoryssa %s -o %t
; RUN: FileCheck %s < %t
; RUN: lli %t
; RUN: opt -disable-output -passes='require<points-to>,thread-local-atomics' -pass-remarks-missed=thread-local-atomics %s 2>&1 \
; RUN:   | FileCheck --check-prefix=REMARK %s
; REMARK: race

@published = internal global ptr null
declare noalias ptr @calloc(i64, i64)

; CHECK-LABEL: @counts_privately(
; CHECK-NOT: {{atomic|cmpxchg}}
; CHECK: ret i32
define internal i32 @counts_privately(ptr %count) {
  store atomic i32 5, ptr %count release, align 4
  %five = atomicrmw add ptr %count, i32 2 seq_cst
  %failed = cmpxchg ptr %count, i32 %five, i32 100 seq_cst seq_cst
  %seven = extractvalue { i32, i1 } %failed, 0
  %done = cmpxchg ptr %count, i32 %seven, i32 9 seq_cst seq_cst
  %nine = atomicrmw xchg ptr %count, i32 %seven acq_rel
  %last = load atomic i32, ptr %count acquire, align 4
  %sum = add i32 %nine, %last
  ret i32 %sum
}

; CHECK-LABEL: @keeps_what_a_global_leads_to(
; CHECK: atomicrmw add
define internal void @keeps_what_a_global_leads_to(ptr %count) {
  %old = atomicrmw add ptr %count, i32 1 seq_cst
  ret void
}

; CHECK-LABEL: @keeps_volatile(
; CHECK: atomicrmw volatile add
define internal void @keeps_volatile(ptr %count) {
  %old = atomicrmw volatile add ptr %count, i32 1 seq_cst
  ret void
}

define i32 @main() {
  %private = call ptr @calloc(i64 1, i64 4)
  %sum = call i32 @counts_privately(ptr %private)
  call void @keeps_volatile(ptr %private)
  %shared = call ptr @calloc(i64 1, i64 4)
  store ptr %shared, ptr @published
  call void @keeps_what_a_global_leads_to(ptr %shared)
  %status = sub i32 %sum, 16
  ret i32 %status
}
