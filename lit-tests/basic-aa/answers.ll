; RUN: opt -disable-output -passes=aa-eval -print-all-alias-modref-info %s 2>&1 | FileCheck %s
; RUN: opt -disable-output -passes=aa-eval -aa-pipeline= %s 2>&1 | FileCheck --check-prefix=EMPTY %s
; EMPTY: 0 no alias responses (0.0%)

@small = global i16 0, align 2
declare void @unknown()
declare void @keep(ptr)
declare void @keep_to_read(ptr captures(address, read_provenance))

; CHECK-LABEL: Function: constant_offsets: 4 pointers, 0 call sites
; CHECK-NEXT: PartialAlias (off -2): i32* %inside, i64* %p
; CHECK-NEXT: NoAlias: i32* %next, i64* %p
; CHECK-NEXT: NoAlias: i32* %inside, i32* %next
; CHECK-NEXT: MustAlias: i64* %p, i64* %same
define void @constant_offsets(ptr %p) {
  %inside = getelementptr i8, ptr %p, i64 2
  %next = getelementptr i64, ptr %p, i64 1
  %same = getelementptr i8, ptr %next, i64 -8
  store i64 0, ptr %p
  store i32 0, ptr %inside
  store i32 0, ptr %next
  store i64 0, ptr %same
  ret void
}

; CHECK-LABEL: Function: fields_of_elements:
; CHECK-NEXT: NoAlias: i32* %first, i32* %second
; CHECK-NEXT: MayAlias: i32* %first, i32* %other
define void @fields_of_elements(ptr %p, i64 %i, i64 %j) {
  %first = getelementptr { i32, i32 }, ptr %p, i64 %i, i32 0
  %second = getelementptr { i32, i32 }, ptr %p, i64 %j, i32 1
  %other = getelementptr { i32, i32 }, ptr %p, i64 %j, i32 0
  store i32 0, ptr %first
  store i32 0, ptr %second
  store i32 0, ptr %other
  ret void
}

; CHECK-LABEL: Function: object_size:
; CHECK-NEXT: NoAlias: i32* %p, i16* @small
; CHECK-NEXT: MayAlias: i16* %q, i16* @small
define void @object_size(ptr %p, ptr %q) {
  store i16 0, ptr @small
  store i32 0, ptr %p
  store i16 0, ptr %q
  ret void
}

; CHECK-LABEL: Function: selects:
; CHECK-NEXT: NoAlias: i8* %one, i8* %other
; CHECK-NEXT: MayAlias: i8* %a, i8* %one
; CHECK: NoAlias: i8* %c, i8* %one
define void @selects(ptr noalias %a, ptr noalias %b, ptr noalias %c, i1 %swap) {
  %one = select i1 %swap, ptr %a, ptr %b
  %other = select i1 %swap, ptr %b, ptr %a
  store i8 0, ptr %one
  store i8 0, ptr %other
  store i8 0, ptr %a
  store i8 0, ptr %c
  ret void
}

; CHECK-LABEL: Function: captured_before:
; CHECK-NEXT: NoModRef: Ptr: i32* %local <-> call void @unknown()
; CHECK-NEXT: Both ModRef: Ptr: i32* %local <-> call void @keep_to_read
; CHECK-NEXT: Just Ref: Ptr: i32* %local <-> call void @unknown()
; CHECK-NEXT: Both ModRef: Ptr: i32* %local <-> call void @keep
; CHECK-NEXT: Both ModRef: Ptr: i32* %local <-> call void @unknown()
define void @captured_before() {
  %local = alloca i32
  store i32 0, ptr %local
  call void @unknown()
  call void @keep_to_read(ptr %local)
  call void @unknown()
  call void @keep(ptr %local)
  call void @unknown()
  ret void
}
