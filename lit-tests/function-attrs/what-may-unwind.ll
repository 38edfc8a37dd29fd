; RUN: opt -S -passes=function-attrs %s | FileCheck %s

@g = global i32 0
@h = global i32 0
@type = external constant ptr
declare void @may_stop() memory(none) nounwind
declare void @may_throw() memory(none) willreturn
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)

; A pad that catches everything stops every exception.
; CHECK: Function Attrs:{{.*}} nounwind{{.*[[:space:]]define .*}}@catches_all(
define void @catches_all() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret void
done:
  ret void
}

; One that catches a type lets the others through.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@catches_one_type(
define void @catches_one_type() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr @type
  ret void
done:
  ret void
}

; An empty filter matches every exception.
; CHECK: Function Attrs:{{.*}} nounwind{{.*[[:space:]]define .*}}@has_empty_filter(
define void @has_empty_filter() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } filter [0 x ptr] zeroinitializer
  ret void
done:
  ret void
}

; A filter lets the types that it lists through.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@has_filter_with_type(
define void @has_filter_with_type() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } filter [1 x ptr] [ptr @type]
  ret void
done:
  ret void
}

; That is so even if its one entry is null.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@has_filter_with_null(
define void @has_filter_with_null() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } filter [1 x ptr] zeroinitializer
  ret void
done:
  ret void
}

; `resume` raises again what was caught.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@resumes(
define void @resumes() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } %e
done:
  ret void
}

; The search for a handler looks past a cleanup, even one that never resumes.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@only_cleans_up(
define void @only_cleans_up() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret void
done:
  ret void
}

; There is no such search if the callee cannot throw.
; CHECK: Function Attrs:{{.*}} nounwind{{.*[[:space:]]define .*}}@invokes_nounwind_callee(
define void @invokes_nounwind_callee() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret void
done:
  ret void
}

; A `cleanupret` to the caller goes on unwinding.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@cleanup_returns_to_caller(
define void @cleanup_returns_to_caller() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  cleanupret from %c unwind to caller
done:
  ret void
}

; One to another pad does not leave the function.
; CHECK: Function Attrs:{{.*}} nounwind{{.*[[:space:]]define .*}}@cleanup_returns_to_pad(
define void @cleanup_returns_to_pad() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  cleanupret from %c unwind label %last
last:
  %d = cleanuppad within none []
  unreachable
done:
  ret void
}

; The verdict on a `cleanupret` to the caller does not depend on what leads to it.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@unused_cleanup_returns_to_caller(
define void @unused_cleanup_returns_to_caller() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  cleanupret from %c unwind to caller
done:
  ret void
}

; Nor does that on a `catchswitch` that unwinds to the caller.
; CHECK-NOT: nounwind
; CHECK: define {{.*}}@switch_unwinds_to_caller(
define void @switch_unwinds_to_caller() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %c = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %c to label %done
done:
  ret void
}

; A `catchswitch` that unwinds to a pad, and its handlers, do not leave the function.
; CHECK: Function Attrs:{{.*}} nounwind{{.*[[:space:]]define .*}}@switch_unwinds_to_pad(
define void @switch_unwinds_to_pad() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %switch = catchswitch within none [label %catch] unwind label %last
catch:
  %c = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %c to label %done
last:
  %d = cleanuppad within none []
  unreachable
done:
  ret void
}

; A cleanup without arguments touches no memory.
; CHECK: Function Attrs:{{.*}} memory(none){{.*[[:space:]]define .*}}@plain_cleanup(
define void @plain_cleanup() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %c = cleanuppad within none []
  unreachable
done:
  ret void
}

; With arguments, the personality routine may do anything with them.
; CHECK-NOT: memory(none)
; CHECK: define {{.*}}@cleanup_with_argument(
define void @cleanup_with_argument() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %c = cleanuppad within none [ptr @g]
  unreachable
done:
  ret void
}

; That is so for any number of them.
; CHECK-NOT: memory(none)
; CHECK: define {{.*}}@cleanup_with_two_arguments(
define void @cleanup_with_two_arguments() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_stop() to label %done unwind label %pad
pad:
  %c = cleanuppad within none [ptr @g, ptr @h]
  unreachable
done:
  ret void
}

; A fence does not unwind, and does return.
; CHECK: Function Attrs:{{.*}} nounwind willreturn{{.*[[:space:]]define .*}}@fences(
define void @fences(ptr %p) {
  fence seq_cst
  ret void
}

; The same goes for `va_arg`.
; CHECK: Function Attrs:{{.*}} nounwind willreturn{{.*[[:space:]]define .*}}@takes_argument(
define void @takes_argument(ptr %p) {
  %v = va_arg ptr %p, i32
  ret void
}

; A volatile load returns.
; CHECK: Function Attrs:{{.*}} willreturn{{.*[[:space:]]define .*}}@loads_volatile(
define void @loads_volatile(ptr %p) {
  %v = load volatile i32, ptr %p
  ret void
}

; A volatile store need not.
; CHECK-NOT: willreturn
; CHECK: define {{.*}}@stores_volatile(
define void @stores_volatile(ptr %p) {
  store volatile i32 0, ptr %p
  ret void
}
