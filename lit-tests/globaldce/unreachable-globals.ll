; RUN: opt -S -passes=globaldce -verify-each %s | %llvm-opt -S -passes=verify | FileCheck %s --implicit-check-not=@dead
; RUN: opt -S -passes=internalize,globaldce -verify-each %s | FileCheck %s --check-prefix=WHOLE --implicit-check-not=@exported

$pair = comdat any
; CHECK: @shares_a_comdat =
; CHECK: define linkonce_odr void @pair()
; CHECK: define void @exported()
; CHECK: !0 = !{null}
; WHOLE: define void @main()
@shares_a_comdat = linkonce_odr global i32 0, comdat($pair)
@dead.table = internal global ptr @dead

define internal void @dead() {
  store ptr null, ptr @dead.table
  ret void
}
define linkonce_odr void @pair() comdat {
  ret void
}
define void @exported() {
  ret void
}
define void @main() {
  call void @pair()
  ret void
}

!named = !{!0}
!0 = !{ptr @dead}
