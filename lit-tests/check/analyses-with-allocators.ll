; `-check-analyses` accepts a block from `realloc`, and the blocks that an allocator of the module cuts from its pool.
; RUN: opt -disable-output -passes='require<points-to>' -check-analyses %s 2>&1 | FileCheck %s
; CHECK: no wrong answer for {{[1-9][0-9]*}} pointers
; CHECK-NOT: stopped

@pool = internal global [64 x i8] zeroinitializer, align 16
@used = internal global i64 0
declare noalias ptr @malloc(i64)
declare noalias ptr @realloc(ptr, i64)

define internal ptr @take(i64 %size) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool" {
  %start = load i64, ptr @used
  %end = add i64 %start, %size
  store i64 %end, ptr @used
  %block = getelementptr i8, ptr @pool, i64 %start
  ret ptr %block
}

define internal void @give_back(ptr allocptr %block) allockind("free") "alloc-family"="pool" {
  store i64 0, ptr @used
  ret void
}

define i32 @main() {
  %small = call ptr @malloc(i64 4)
  store i32 1, ptr %small
  %large = call ptr @realloc(ptr %small, i64 8)
  %kept = load i32, ptr %large
  %first = call noalias ptr @take(i64 4)
  store i32 %kept, ptr %first
  call void @give_back(ptr %first)
  %second = call noalias ptr @take(i64 4)
  store i32 0, ptr %second
  %status = load i32, ptr %second
  ret i32 %status
}
