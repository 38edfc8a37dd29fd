; A function of the C library that calls nothing back cannot unwind.
; RUN: opt -S -passes='simplifycfg' -validate -validate-effort=2 %s | FileCheck %s

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i64 @strlen(ptr)
declare i64 @measure(ptr)
declare i32 @__gxx_personality_v0(...)

; The invoke becomes a call, and its pad goes.
; CHECK-LABEL: define {{.*}}@library(
; CHECK: call i64 @strlen
; CHECK-NOT: landingpad
; CHECK: {{^}}}
define i64 @library(ptr %s) personality ptr @__gxx_personality_v0 {
  %n = invoke i64 @strlen(ptr %s) to label %done unwind label %pad
done:
  ret i64 %n
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i64 -1
}

; Another function may throw.
; CHECK-LABEL: define {{.*}}@unknown(
; CHECK: invoke i64 @measure
define i64 @unknown(ptr %s) personality ptr @__gxx_personality_v0 {
  %n = invoke i64 @measure(ptr %s) to label %done unwind label %pad
done:
  ret i64 %n
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i64 -1
}

; So may one that only has the library's name.
; CHECK-LABEL: define {{.*}}@not_builtin(
; CHECK: invoke i64 @strlen
define i64 @not_builtin(ptr %s) personality ptr @__gxx_personality_v0 {
  %n = invoke i64 @strlen(ptr %s) nobuiltin to label %done unwind label %pad
done:
  ret i64 %n
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i64 -1
}

; The caller can say so for all its calls.
; CHECK-LABEL: define {{.*}}@freestanding(
; CHECK: invoke i64 @strlen
define i64 @freestanding(ptr %s) "no-builtins" personality ptr @__gxx_personality_v0 {
  %n = invoke i64 @strlen(ptr %s) to label %done unwind label %pad
done:
  ret i64 %n
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i64 -1
}
