; The phi in %left takes the new load over a dead edge, so that load cannot go on the other edge.
; RUN: opt -S -passes=gvn -verify-each -verify-memoryssa %s | FileCheck %s

declare void @observe(i64) nounwind willreturn memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @loads_before_branch(
; CHECK-NEXT: entry:
; CHECK-NEXT: load i64
; CHECK-NOT: load i64
define void @loads_before_branch(ptr %p, i1 %c) {
entry:
  br i1 false, label %left, label %right
left:
  br i1 %c, label %right, label %done
right:
  %v = load i64, ptr %p
  call void @observe(i64 %v)
  br i1 %c, label %left, label %done
done:
  ret void
}

; CHECK-LABEL: @keeps_load_if_either_way_is_taken(
; CHECK: right:
; CHECK-NEXT: load i64
define void @keeps_load_if_either_way_is_taken(ptr %p, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  br i1 %c, label %right, label %done
right:
  %v = load i64, ptr %p
  call void @observe(i64 %v)
  br i1 %c, label %left, label %done
done:
  ret void
}
