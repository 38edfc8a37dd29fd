; A block that an allocator wrapper returns is as shared inside the wrapper's callees as its callers make it.
; RUN: opt -S -passes='require<points-to>,thread-local-locks' %s | lli | FileCheck %s
; CHECK: {{^}}1{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
@shared = global ptr null
declare noalias ptr @calloc(i64, i64)
declare i32 @pthread_mutex_init(ptr captures(none), ptr)
declare i32 @pthread_mutex_lock(ptr captures(none))
declare i32 @pthread_mutex_trylock(ptr captures(none))

define internal void @start_locked(ptr captures(none) %mutex) noinline {
  call i32 @pthread_mutex_init(ptr %mutex, ptr null)
  call i32 @pthread_mutex_lock(ptr %mutex)
  ret void
}

define internal ptr @make_locked() noinline {
  %mutex = call ptr @calloc(i64 1, i64 64)
  call void @start_locked(ptr %mutex)
  ret ptr %mutex
}

define i32 @main() {
  %mutex = call ptr @make_locked()
  store ptr %mutex, ptr @shared
  %status = call i32 @pthread_mutex_trylock(ptr %mutex)
  %is_busy = icmp ne i32 %status, 0
  %v = zext i1 %is_busy to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
