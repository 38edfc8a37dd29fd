; Any counted loop is unrolled by as much as fits, and a nest is written out from the inside.
; RUN: opt -S -passes='loop-unroll' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; A larger step cannot pass an unsigned bound under `nuw`. Four copies come before the original.
; CHECK-LABEL: define {{.*}}@by_three(
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @by_three(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add nuw i32 %i, 3
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Nor can it pass a signed one under `nsw`.
; CHECK-LABEL: define {{.*}}@by_three_signed(
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @by_three_signed(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add nsw i32 %i, 3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; With the flag, a test by `<=` fails in the end.
; CHECK-LABEL: define {{.*}}@up_to(
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @up_to(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add nuw i32 %i, 1
  %more = icmp ule i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; So does one by `>=` on the way down.
; CHECK-LABEL: define {{.*}}@down_to(
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @down_to(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %next = add nsw i32 %i, -2
  %more = icmp sge i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Without a flag, the counter may step over the bound and wrap.
; CHECK-LABEL: define {{.*}}@may_wrap(
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @may_wrap(ptr %out, i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store volatile i8 %i, ptr %out
  %next = add i8 %i, 3
  %more = icmp ult i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Without a flag, `<=` may hold for every value.
; CHECK-LABEL: define {{.*}}@may_always_hold(
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @may_always_hold(ptr %out, i8 noundef %bound) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store volatile i8 %i, ptr %out
  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %bound
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A body that does not fit four times is done twice.
; CHECK-LABEL: define {{.*}}@twice(
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @twice(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v0 = mul i32 %i, %i
  %v1 = mul i32 %v0, %i
  %v2 = xor i32 %v1, %i
  %v3 = mul i32 %v2, %i
  %v4 = xor i32 %v3, %i
  %v5 = mul i32 %v4, %i
  %v6 = xor i32 %v5, %i
  store volatile i32 %v6, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; One that does not fit twice stays as it is.
; CHECK-LABEL: define {{.*}}@too_large(
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @too_large(ptr %out, i8 noundef %limit) {
entry:
  %low = and i8 %limit, 31
  %n = zext i8 %low to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v0 = mul i32 %i, %i
  %v1 = mul i32 %v0, %i
  %v2 = xor i32 %v1, %i
  %v3 = mul i32 %v2, %i
  %v4 = xor i32 %v3, %i
  %v5 = mul i32 %v4, %i
  %v6 = xor i32 %v5, %i
  %v7 = mul i32 %v6, %i
  %v8 = xor i32 %v7, %i
  %v9 = mul i32 %v8, %i
  %v10 = xor i32 %v9, %i
  %v11 = mul i32 %v10, %i
  %v12 = xor i32 %v11, %i
  %v13 = mul i32 %v12, %i
  store volatile i32 %v13, ptr %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Once the inner loop has gone, the outer one goes in the same run.
; CHECK-LABEL: define {{.*}}@nest(
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK: store volatile
; CHECK-NOT: store volatile
; CHECK: {{^}}}
define void @nest(ptr %out, i8 noundef %n) {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i8 [ 0, %outer ], [ %j.next, %inner ]
  store volatile i8 %j, ptr %out
  %j.next = add i8 %j, 1
  %again = icmp ult i8 %j.next, 3
  br i1 %again, label %inner, label %latch
latch:
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, 2
  br i1 %more, label %outer, label %done
done:
  ret void
}

; A loop that still holds another stays.
; CHECK-LABEL: define {{.*}}@inner_loop_stays(
; CHECK: br i1 %more, label %outer
define void @inner_loop_stays(ptr %out, i8 noundef %n) {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i8 [ 0, %outer ], [ %j.next, %inner ]
  store volatile i8 %j, ptr %out
  %j.next = add i8 %j, 1
  %again = icmp ult i8 %j.next, %n
  br i1 %again, label %inner, label %latch
latch:
  %i.next = add i8 %i, 1
  %more = icmp ult i8 %i.next, 2
  br i1 %more, label %outer, label %done
done:
  ret void
}
