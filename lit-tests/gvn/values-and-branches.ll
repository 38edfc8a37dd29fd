; RUN: opt -S -passes=gvn -verify-memoryssa %s | FileCheck %s

declare i32 @peek(ptr) nounwind willreturn memory(argmem: read)
declare i32 @lane() convergent nounwind willreturn memory(none)
declare void @use(i32, i32)
declare void @use_pointer(ptr)

; CHECK-LABEL: @merges_commuted_and_drops_flags(
; CHECK: %a = add i32 %x, %y
; CHECK-NEXT: call void @use(i32 %a, i32 %a)
define void @merges_commuted_and_drops_flags(i32 %x, i32 %y) {
  %a = add nsw i32 %x, %y
  %b = add i32 %y, %x
  call void @use(i32 %a, i32 %b)
  ret void
}

; CHECK-LABEL: @keeps_commuted_subtraction(
; CHECK: call void @use(i32 %a, i32 %b)
define void @keeps_commuted_subtraction(i32 %x, i32 %y) {
  %a = sub i32 %x, %y
  %b = sub i32 %y, %x
  call void @use(i32 %a, i32 %b)
  ret void
}

; CHECK-LABEL: @uses_equality_only_where_it_holds(
; CHECK: call void @use(i32 7, i32 8)
; CHECK: call void @use(i32 %x, i32 0)
define void @uses_equality_only_where_it_holds(i32 %x) {
  %is.seven = icmp eq i32 %x, 7
  br i1 %is.seven, label %seven, label %join
seven:
  %next = add i32 %x, 1
  call void @use(i32 %x, i32 %next)
  br label %join
join:
  call void @use(i32 %x, i32 0)
  ret void
}

; CHECK-LABEL: @ignores_store_on_dead_path(
; CHECK: ret i32 1
define i32 @ignores_store_on_dead_path(ptr %p) {
  store i32 1, ptr %p
  %v = load i32, ptr %p
  %is.two = icmp eq i32 %v, 2
  br i1 %is.two, label %never, label %join
never:
  call void @use_pointer(ptr %p)
  br label %join
join:
  %w = load i32, ptr %p
  ret i32 %w
}

; CHECK-LABEL: @merges_reading_calls(
; CHECK: call void @use(i32 %a, i32 %a)
define void @merges_reading_calls(ptr noalias %p, ptr %q) {
  %a = call i32 @peek(ptr %p)
  store i32 0, ptr %q
  %b = call i32 @peek(ptr %p)
  call void @use(i32 %a, i32 %b)
  ret void
}

; CHECK-LABEL: @keeps_reading_call_after_store(
; CHECK: call void @use(i32 %a, i32 %b)
define void @keeps_reading_call_after_store(ptr %p, ptr %q) {
  %a = call i32 @peek(ptr %p)
  store i32 0, ptr %q
  %b = call i32 @peek(ptr %p)
  call void @use(i32 %a, i32 %b)
  ret void
}

; CHECK-LABEL: @keeps_convergent_call(
; CHECK: call void @use(i32 %a, i32 %b)
define void @keeps_convergent_call(i1 %c) {
  %a = call i32 @lane()
  br i1 %c, label %some, label %done
some:
  %b = call i32 @lane()
  call void @use(i32 %a, i32 %b)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @leaves_optnone_alone(
; CHECK: call void @use(i32 %a, i32 %b)
define void @leaves_optnone_alone(i32 %x) noinline optnone {
  %a = add i32 %x, 1
  %b = add i32 %x, 1
  call void @use(i32 %a, i32 %b)
  ret void
}
