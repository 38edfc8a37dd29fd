; What only @main and its callees touch starts from its initializer and passes library calls, if @main runs once.
; RUN: split-file %s %t
; DEFINE: %{sets} = opt -disable-output -aa-pipeline=sfs-aa -passes='print<points-to>'
; RUN: cat %t/main.ll %t/quiet.ll | %{sets} 2>&1 | FileCheck --check-prefix=ONCE %s
; RUN: cat %t/main.ll %t/foreign.ll | %{sets} 2>&1 | FileCheck --check-prefix=AGAIN %s
; RUN: cat %t/main.ll %t/foreign-norecurse.ll | %{sets} 2>&1 | FileCheck --check-prefix=ONCE %s
; RUN: cat %t/main.ll %t/hook.ll | %{sets} 2>&1 | FileCheck --check-prefix=AGAIN %s
; RUN: cat %t/main.ll %t/recursive.ll | %{sets} 2>&1 | FileCheck --check-prefix=AGAIN %s
; RUN: cat %t/main.ll %t/handler.ll | %{sets} 2>&1 | FileCheck --check-prefix=AGAIN %s
; RUN: cat %t/main.ll %t/quiet.ll %t/visible.ll | %{sets} 2>&1 | FileCheck --check-prefix=SHARED %s
; RUN: cat %t/main.ll %t/coroutine.ll | %{sets} 2>&1 | FileCheck --check-prefix=SHARED %s

; ONCE: %initial -> {@a}
; ONCE: %later -> {@b}
; ONCE: %replaced -> {@b}
; AGAIN: %initial -> {@a, @b}
; AGAIN: %later -> {@a, @b}
; AGAIN: %replaced -> {@a, @b}
; SHARED: %initial -> {@a, @b}
; SHARED: %later -> {@a, @b}
; SHARED: %replaced -> {@b}

;--- main.ll
@a = internal global i32 0
@b = internal global i32 0
@slot = internal global ptr @a
declare i32 @puts(ptr)
declare noalias ptr @malloc(i64)

define i32 @main() #0 {
  %initial = load ptr, ptr @slot
  store ptr @b, ptr @slot
  call i32 @puts(ptr null)
  %later = load ptr, ptr @slot
  %block = call ptr @malloc(i64 8)
  store ptr @a, ptr %block
  store ptr @b, ptr %block
  %replaced = load ptr, ptr %block
  call void @rest()
  ret i32 0
}

;--- quiet.ll
define internal void @rest() {
  ret void
}
attributes #0 = { nounwind }

;--- foreign.ll
declare void @rest()
attributes #0 = { nounwind }

;--- foreign-norecurse.ll
declare void @rest()
attributes #0 = { norecurse }

;--- hook.ll
@hook = global ptr null
define internal void @rest() {
  %callee = load ptr, ptr @hook
  call void %callee()
  ret void
}
attributes #0 = { nounwind }

;--- recursive.ll
define internal void @rest() {
  call i32 @main()
  ret void
}
attributes #0 = { nounwind }

;--- handler.ll
declare i32 @atexit(ptr)
define internal void @rest() {
  call i32 @atexit(ptr @main)
  ret void
}
attributes #0 = { norecurse }

;--- visible.ll
define void @reset() {
  store ptr @a, ptr @slot
  ret void
}

;--- coroutine.ll
define internal void @rest() presplitcoroutine {
  store ptr @a, ptr @slot
  ret void
}
attributes #0 = { norecurse }
