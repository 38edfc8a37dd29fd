; A block is as shared inside the wrappers that make it as their callers make it.
; RUN: opt -S -passes='require<points-to>,thread-local-locks,thread-local-atomics' -verify-each %s | FileCheck %s

@shared = internal global ptr null
declare noalias ptr @calloc(i64, i64)
declare i32 @pthread_mutex_init(ptr captures(none), ptr)
declare i32 @pthread_mutex_lock(ptr captures(none))
declare i32 @pthread_mutex_unlock(ptr captures(none))

; CHECK-LABEL: @make_published(
; CHECK: store atomic
define internal ptr @make_published() {
  %block = call ptr @calloc(i64 1, i64 8)
  store atomic i32 1, ptr %block release, align 4
  ret ptr %block
}

define internal ptr @wrap_again() {
  %block = call ptr @make_published()
  ret ptr %block
}

define void @publish() {
  %block = call ptr @wrap_again()
  store atomic ptr %block, ptr @shared monotonic, align 8
  ret void
}

; CHECK-LABEL: @make_private(
; CHECK: store i32 1
define internal ptr @make_private() {
  %block = call ptr @calloc(i64 1, i64 8)
  store atomic i32 1, ptr %block release, align 4
  ret ptr %block
}

define void @keep() {
  %block = call ptr @make_private()
  ret void
}

; CHECK-LABEL: @make_locked(
; CHECK: @pthread_mutex_lock
define internal ptr @make_locked() {
  %mutex = call ptr @calloc(i64 1, i64 64)
  call i32 @pthread_mutex_lock(ptr %mutex)
  ret ptr %mutex
}

; CHECK-LABEL: @unlocks_by_another_name(
; CHECK: @pthread_mutex_unlock
define i32 @unlocks_by_another_name() {
  %mutex = call ptr @make_locked()
  %status = call i32 @pthread_mutex_unlock(ptr %mutex)
  ret i32 %status
}

define internal ptr @make_unlocked() {
  %mutex = call ptr @calloc(i64 1, i64 64)
  call i32 @pthread_mutex_init(ptr %mutex, ptr null)
  ret ptr %mutex
}

; CHECK-LABEL: @locks_by_one_name(
; CHECK-NOT: @pthread
; CHECK: ret void
define void @locks_by_one_name() {
  %mutex = call ptr @make_unlocked()
  call i32 @pthread_mutex_lock(ptr %mutex)
  call i32 @pthread_mutex_unlock(ptr %mutex)
  ret void
}
