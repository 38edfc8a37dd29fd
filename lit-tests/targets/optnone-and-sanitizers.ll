; RUN: opt -O2 %s | FileCheck %s

; CHECK-LABEL: @leaves_optnone_alone(
; CHECK-NEXT: alloca
; CHECK-NEXT: store
; CHECK-NEXT: load
define i32 @leaves_optnone_alone() noinline optnone {
  %a = alloca i32
  store i32 1, ptr %a
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: @hoists_a_guarded_load(
; CHECK: load
; CHECK: {{^}}loop:
define void @hoists_a_guarded_load(ptr noalias align 4 dereferenceable(4) %p) nofree nosync {
entry:
  br label %loop
loop:
  %go = call i1 @more(i32 0)
  br i1 %go, label %body, label %done
body:
  %v = load i32, ptr %p
  call i1 @more(i32 %v)
  br label %loop
done:
  ret void
}

; A sanitizer would report the load that the program never ran.
; CHECK-LABEL: @keeps_the_guard_under_asan(
; CHECK: {{^}}body:
; CHECK-NEXT: load
define void @keeps_the_guard_under_asan(ptr noalias align 4 dereferenceable(4) %p) nofree nosync sanitize_address {
entry:
  br label %loop
loop:
  %go = call i1 @more(i32 0)
  br i1 %go, label %body, label %done
body:
  %v = load i32, ptr %p
  call i1 @more(i32 %v)
  br label %loop
done:
  ret void
}

; CHECK-LABEL: @keeps_the_guard_under_tsan(
; CHECK: {{^}}body:
; CHECK-NEXT: load
define void @keeps_the_guard_under_tsan(ptr noalias align 4 dereferenceable(4) %p) nofree nosync sanitize_thread {
entry:
  br label %loop
loop:
  %go = call i1 @more(i32 0)
  br i1 %go, label %body, label %done
body:
  %v = load i32, ptr %p
  call i1 @more(i32 %v)
  br label %loop
done:
  ret void
}

declare i1 @more(i32)
