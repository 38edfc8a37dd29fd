; No access goes through a pointer that is still null, unless it is null only because nothing calls its function.
; RUN: opt -disable-output -aa-pipeline=sfs-aa -passes='require<points-to>,aa-eval' -print-all-alias-modref-info %s 2>&1 \
; RUN:   | FileCheck %s

@a = internal global i8 0

; CHECK-LABEL: Function: reads_before_and_after
; CHECK-DAG: NoAlias: i8* %before, i8* @a
; CHECK-DAG: MayAlias: i8* %after, i8* @a
define void @reads_before_and_after() {
  %cell = alloca ptr
  store ptr null, ptr %cell
  %before = load ptr, ptr %cell
  store ptr @a, ptr %cell
  %after = load ptr, ptr %cell
  store i8 0, ptr @a
  store i8 0, ptr %after
  store i8 0, ptr %before
  ret void
}

; CHECK-LABEL: Function: never_called
; CHECK: MayAlias: i8* %p, i8* %q
define internal void @never_called(ptr %p, ptr %q) {
  store i8 0, ptr %p
  store i8 0, ptr %q
  ret void
}
