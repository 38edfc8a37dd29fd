; Null goes through a function without the attribute, by a select and through memory, to one that writes through it.
; RUN: opt -S -O2 %s | FileCheck %s

@slot = internal global ptr null

define internal void @poke(ptr %p) noinline null_pointer_is_valid {
  store i32 1, ptr %p
  ret void
}
define internal void @pass_on(ptr %p) noinline {
  call void @poke(ptr %p)
  ret void
}
define internal void @choose(i1 %c) noinline {
  %own = alloca i32
  %p = select i1 %c, ptr null, ptr %own
  call void @pass_on(ptr %p)
  ret void
}
; CHECK-LABEL: @top(
; CHECK-NEXT: store i32 0, ptr %q
; CHECK-NEXT: call void @choose
; CHECK-NEXT: load i32, ptr %q
define i32 @top(i1 %c, ptr %q) null_pointer_is_valid {
  store i32 0, ptr %q
  call void @choose(i1 %c)
  %v = load i32, ptr %q
  ret i32 %v
}
