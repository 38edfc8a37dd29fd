; RUN: opt -S -passes='require<points-to>,thread-local-locks' -verify-each %s | FileCheck %s

@shared = internal global [40 x i8] zeroinitializer
declare i32 @pthread_mutex_init(ptr, ptr)
declare i32 @pthread_mutex_lock(ptr)
declare i32 @pthread_mutex_unlock(ptr)
declare void @start_thread(ptr)

; CHECK-LABEL: @guarded(
; CHECK-NOT: @pthread
; CHECK: ret void
define internal void @guarded(ptr %mutex) {
  call i32 @pthread_mutex_lock(ptr %mutex)
  %data = getelementptr i8, ptr %mutex, i64 40
  store i32 1, ptr %data
  call i32 @pthread_mutex_unlock(ptr %mutex)
  ret void
}

define void @has_private_mutex() {
  %box = alloca [48 x i8]
  call i32 @pthread_mutex_init(ptr %box, ptr null)
  call void @guarded(ptr %box)
  ret void
}

; CHECK-LABEL: @keeps_mutex_of_two_threads(
; CHECK: @pthread_mutex_lock
; CHECK: @pthread_mutex_unlock
define void @keeps_mutex_of_two_threads() {
  %mutex = alloca [40 x i8]
  call void @start_thread(ptr %mutex)
  call i32 @pthread_mutex_lock(ptr %mutex)
  call i32 @pthread_mutex_unlock(ptr %mutex)
  ret void
}

; CHECK-LABEL: @keeps_lock_whose_unlock_stays(
; CHECK: @pthread_mutex_lock
; CHECK: @pthread_mutex_unlock
define void @keeps_lock_whose_unlock_stays(i1 %c) {
  %mutex = alloca [40 x i8]
  call i32 @pthread_mutex_lock(ptr %mutex)
  %either = select i1 %c, ptr %mutex, ptr @shared
  call i32 @pthread_mutex_unlock(ptr %either)
  ret void
}

; CHECK-LABEL: @keeps_mutex_with_attributes(
; CHECK: @pthread_mutex_lock
define void @keeps_mutex_with_attributes(ptr %attributes) {
  %mutex = alloca [40 x i8]
  call i32 @pthread_mutex_init(ptr %mutex, ptr %attributes)
  call i32 @pthread_mutex_lock(ptr %mutex)
  ret void
}

; CHECK-LABEL: @keeps_lock_whose_result_is_used(
; CHECK: @pthread_mutex_lock
; CHECK: @pthread_mutex_unlock
define i32 @keeps_lock_whose_result_is_used() {
  %mutex = alloca [40 x i8]
  %status = call i32 @pthread_mutex_lock(ptr %mutex)
  call i32 @pthread_mutex_unlock(ptr %mutex)
  ret i32 %status
}

; CHECK-LABEL: @keeps_mutex_whose_bytes_are_read(
; CHECK: @pthread_mutex_lock
; CHECK: @pthread_mutex_unlock
define i32 @keeps_mutex_whose_bytes_are_read() {
  %box = alloca [48 x i8]
  call i32 @pthread_mutex_lock(ptr %box)
  %field = getelementptr i8, ptr %box, i64 8
  %owner = load i32, ptr %field
  call i32 @pthread_mutex_unlock(ptr %box)
  ret i32 %owner
}

; CHECK-LABEL: @keeps_mutex_that_is_copied(
; CHECK: @pthread_mutex_lock
; CHECK: @pthread_mutex_unlock
define void @keeps_mutex_that_is_copied(ptr %copy) {
  %box = alloca [48 x i8]
  call i32 @pthread_mutex_lock(ptr %box)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %box, i64 48, i1 false)
  call i32 @pthread_mutex_unlock(ptr %box)
  ret void
}

; CHECK-LABEL: @reads_only_what_mutex_guards(
; CHECK-NOT: @pthread
; CHECK: ret i32
define i32 @reads_only_what_mutex_guards() {
  %box = alloca [48 x i8]
  call i32 @pthread_mutex_lock(ptr %box)
  %field = getelementptr i8, ptr %box, i64 40
  %data = load i32, ptr %field
  call i32 @pthread_mutex_unlock(ptr %box)
  ret i32 %data
}
