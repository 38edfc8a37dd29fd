; RUN: opt -S -passes=simplifycfg -verify-each %s | FileCheck %s

declare i1 @test()
declare void @use(i32)

; CHECK-LABEL: @joins_two_phis(
; CHECK-NOT: gather:
; CHECK: phi i32 [ 0, %entry ], [ {{[12]}}, %{{first|second}} ], [ {{[12]}}, %{{first|second}} ]
define i32 @joins_two_phis(i1 %c) {
entry:
  br i1 %c, label %first, label %join
first:
  %a = call i1 @test()
  br i1 %a, label %gather, label %second
second:
  %b = call i1 @test()
  br i1 %b, label %gather, label %first
gather:
  %inner = phi i32 [ 1, %first ], [ 2, %second ]
  br label %join
join:
  %outer = phi i32 [ 0, %entry ], [ %inner, %gather ]
  ret i32 %outer
}

; CHECK-LABEL: @keeps_block_that_tells_edges_apart(
; CHECK: gather:
; CHECK-NEXT: phi i32 [ 1, %entry ], [ 2, %second ]
define i32 @keeps_block_that_tells_edges_apart(i1 %c) {
entry:
  br i1 %c, label %gather, label %second
second:
  %b = call i1 @test()
  br i1 %b, label %gather, label %join
gather:
  %inner = phi i32 [ 1, %entry ], [ 2, %second ]
  br label %join
join:
  %outer = phi i32 [ 0, %second ], [ %inner, %gather ]
  ret i32 %outer
}

; CHECK-LABEL: @keeps_outer_header(
; CHECK: outer:
; CHECK-NEXT: phi i32
define void @keeps_outer_header() {
entry:
  br label %outer
outer:
  %start = phi i32 [ 0, %entry ], [ 7, %latch ]
  br label %inner
inner:
  %i = phi i32 [ %start, %outer ], [ 1, %inner ]
  call void @use(i32 %i)
  %a = call i1 @test()
  br i1 %a, label %inner, label %latch
latch:
  %b = call i1 @test()
  br i1 %b, label %outer, label %done
done:
  ret void
}
