; POSIX's mutex functions return an `int`. One of the same name with another result is the program's own.
; RUN: opt -S -passes='require<points-to>,thread-local-locks' -verify-each %s | FileCheck %s --check-prefix=OWN
; RUN: sed 's/i64 @pthread/i32 @pthread/' %s | opt -S -passes='require<points-to>,thread-local-locks' -verify-each \
; RUN:   | FileCheck %s --check-prefix=POSIX

declare i64 @pthread_mutex_lock(ptr)
declare i64 @pthread_mutex_unlock(ptr)

; OWN-LABEL: @locks_private_mutex(
; OWN: @pthread_mutex_lock(ptr %mutex)
; OWN: @pthread_mutex_unlock(ptr %mutex)
; POSIX-LABEL: @locks_private_mutex(
; POSIX-NOT: @pthread
; POSIX: ret void
define void @locks_private_mutex() {
  %mutex = alloca [40 x i8], align 8
  store [40 x i8] zeroinitializer, ptr %mutex
  call i64 @pthread_mutex_lock(ptr %mutex)
  call i64 @pthread_mutex_unlock(ptr %mutex)
  ret void
}
