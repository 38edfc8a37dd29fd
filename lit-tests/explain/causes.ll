; Without debug info, the lines and the names are those of the input.
; RUN: opt -passes='memory<O2>' -disable-output -explain-json=- %s | python3 %S/Inputs/causes.py %s
; RUN: opt -passes='memory<O2>' -disable-output -explain=numbered %s 2>&1 | FileCheck %s
; RUN: opt -passes='memory<O2>' %s > %t.plain && opt -passes='memory<O2>' -explain -report=%t.html %s | diff %t.plain -
; RUN: not opt -explain=numberd %s 2>&1 | grep "no function 'numberd'; the nearest is 'numbered'"

; CHECK:      causes.ll:[[#@LINE+9]]:3: load of 4 bytes stays in `numbered`
; CHECK-NEXT:   | %5 = load i32, ptr %4
; CHECK:      note: `%4` and `%1` may point to the same memory
; CHECK-NEXT: causes.ll:[[#@LINE+3]]:3: note: `%4` is loaded here
define i32 @numbered(ptr %0, ptr %1) {
  %3 = add i32 1, 2
  %4 = load ptr, ptr %0 ; first-read
  store i32 %3, ptr %4 ; read
  store i32 0, ptr %1 ; outlives
  %5 = load i32, ptr %4 ; clobbered-by-store
  ret i32 %5
}

define i32 @fenced(ptr %p, ptr %q) {
  %a = load i32, ptr %p ; first-read
  store atomic i32 %a, ptr %q seq_cst, align 4 ; volatile
  %b = load i32, ptr %p ; synchronized
  ret i32 %b
}

define i32 @partly_written(ptr %p) {
  store i8 1, ptr %p ; read
  %v = load i32, ptr %p ; types-differ
  ret i32 %v
}

define i32 @indexed(i64 %i) {
  %table = alloca [64 x i32] ; variable-index
  %at = getelementptr i32, ptr %table, i64 %i
  store i32 1, ptr %at ; read
  %v = load i32, ptr %table ; first-read
  ret i32 %v
}

define void @dynamic(i64 %n) {
  %bytes = alloca i8, i64 %n ; unsplittable
  call void @borrow(ptr %bytes)
  ret void
}

define void @guarded(ptr noalias %p, ptr noalias %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %next = add i64 %i, 1
  %at = getelementptr i32, ptr %out, i64 %i
  %old = load i32, ptr %at ; address-varies
  %go = icmp ne i32 %old, 0
  br i1 %go, label %body, label %done
body:
  %v = load i32, ptr %p ; conditional
  store i32 %v, ptr %at ; outlives
  br label %loop
done:
  ret void
}

define i32 @one_path(ptr %p, i1 %c, i1 %d) {
entry:
  br i1 %c, label %known, label %join
known:
  store i32 1, ptr %p ; read
  br label %join
join:
  br i1 %d, label %use, label %skip
use:
  %v = load i32, ptr %p ; some-paths
  ret i32 %v
skip:
  ret i32 0
}

define void @both_in_use() {
  %a = alloca [400 x i8] ; passed-to-call
  %b = alloca [400 x i8] ; passed-to-call
  call void @borrow(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 400, i1 false) ; interferes
  call void @borrow(ptr %b)
  call void @borrow(ptr %a)
  ret void
}

declare void @borrow(ptr captures(none))
