; RUN: opt -S -passes=simplifycfg -verify-each %s | FileCheck %s

declare void @effect()

; CHECK-LABEL: @follows_constants(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i32 2
define i32 @follows_constants() {
entry:
  br i1 true, label %choose, label %join
choose:
  switch i32 7, label %join [ i32 1, label %join
                              i32 7, label %seven ]
seven:
  br label %join
join:
  %v = phi i32 [ 0, %entry ], [ 1, %choose ], [ 1, %choose ], [ 2, %seven ]
  ret i32 %v
}

; CHECK-LABEL: @bypasses_an_empty_block(
; CHECK: br i1 %c, label %join, label %work, !prof
; CHECK: phi i32 [ 2, %work ], [ 1, %entry ]
define i32 @bypasses_an_empty_block(i1 %c) {
entry:
  br i1 %c, label %empty, label %work, !prof !0
empty:
  br label %join
work:
  call void @effect()
  br label %join
join:
  %v = phi i32 [ 1, %empty ], [ 2, %work ]
  ret i32 %v
}

; CHECK-LABEL: @keeps_a_block_that_tells_edges_apart(
; CHECK: phi i32 [ 1, %empty ], [ 2, %entry ]
define i32 @keeps_a_block_that_tells_edges_apart(i1 %c) {
entry:
  br i1 %c, label %empty, label %join
empty:
  br label %join
join:
  %v = phi i32 [ 1, %empty ], [ 2, %entry ]
  ret i32 %v
}

; CHECK-LABEL: @keeps_blocks_whose_address_is_taken(
; CHECK: next:
; CHECK: dead:
; CHECK-NEXT: unreachable
define ptr @keeps_blocks_whose_address_is_taken(ptr %p) {
entry:
  store ptr blockaddress(@keeps_blocks_whose_address_is_taken, %next), ptr %p
  br label %next
next:
  ret ptr blockaddress(@keeps_blocks_whose_address_is_taken, %dead)
dead:
  call void @effect()
  br label %dead
}

!0 = !{!"branch_weights", i32 1, i32 9}
