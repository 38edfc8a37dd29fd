; A block moves to the stack only if every call that frees it goes, including a copy that is newer than the sets.
; RUN: opt -S -passes='require<points-to>,function(jump-threading,heap-to-stack)' %s | lli | FileCheck %s
; RUN: opt -S -passes='require<points-to>,function(heap-to-stack)' %s | FileCheck --check-prefix=FRESH %s
; CHECK: {{^}}3{{$}}
; FRESH: %block.stack = alloca

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@count = global i32 0
declare noalias ptr @malloc(i64)
declare void @free(ptr)

define internal void @fill(ptr %holder) {
  %p = load ptr, ptr %holder
  store i32 1, ptr %p
  ret void
}

define internal i32 @probe(i1 %c, i1 %d) {
entry:
  %holder = alloca ptr
  %block = call ptr @malloc(i64 4)
  store ptr %block, ptr %holder
  call void @fill(ptr %holder)
  br i1 %c, label %left, label %right
left:
  store volatile i32 1, ptr @count
  br label %join
right:
  store volatile i32 2, ptr @count
  br label %join
join:
  %known = phi i1 [ true, %left ], [ %d, %right ]
  call void @free(ptr %block)
  br i1 %known, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

define i32 @main() {
  %one = call i32 @probe(i1 true, i1 false)
  %other = call i32 @probe(i1 false, i1 false)
  %v = add i32 %one, %other
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
