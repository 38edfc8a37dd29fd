; A parameter is dead on return only if every call is known and no caller can read the object again.
; RUN: opt -S -passes=dead-on-return %s | FileCheck %s

declare i32 @peek(ptr)

; CHECK: define {{.*}}@unread(ptr dead_on_return %p)
define internal void @unread(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define i32 @call_unread(ptr %outer) {
  %slot = alloca i32
  call void @unread(ptr %slot)
  ret i32 0
}

; CHECK: define {{.*}}@read_later(ptr %p)
define internal void @read_later(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define i32 @call_read_later(ptr %outer) {
  %slot = alloca i32
  call void @read_later(ptr %slot)
  %v = call i32 @peek(ptr %slot)
  ret i32 %v
}

; CHECK: define {{.*}}@callers_object(ptr %p)
define internal void @callers_object(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define i32 @call_callers_object(ptr %outer) {
  %slot = alloca i32
  call void @callers_object(ptr %outer)
  ret i32 0
}

; CHECK: define {{.*}}@exported(ptr %p)
define void @exported(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define i32 @call_exported(ptr %outer) {
  %slot = alloca i32
  call void @exported(ptr %slot)
  ret i32 0
}
