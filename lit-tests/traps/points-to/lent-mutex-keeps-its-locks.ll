; A mutex keeps its locks if any other call is lent it, even one that keeps no pointer and touches only its argument.
; RUN: opt -S -passes='require<points-to>,thread-local-locks' %s | lli | FileCheck %s
; CHECK: {{^}}1{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare i32 @pthread_mutex_init(ptr, ptr)
declare i32 @pthread_mutex_lock(ptr)
declare i32 @pthread_mutex_unlock(ptr)
declare i32 @pthread_mutex_trylock(ptr captures(none)) memory(argmem: readwrite, inaccessiblemem: readwrite)

define i32 @main() {
  %mutex = alloca [64 x i8], align 16
  call i32 @pthread_mutex_init(ptr %mutex, ptr null)
  call i32 @pthread_mutex_lock(ptr %mutex)
  %status = call i32 @pthread_mutex_trylock(ptr %mutex)
  call i32 @pthread_mutex_unlock(ptr %mutex)
  %is_busy = icmp ne i32 %status, 0
  %v = zext i1 %is_busy to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
