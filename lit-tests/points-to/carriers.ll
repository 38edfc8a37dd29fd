; RUN: opt -disable-output -passes='print<points-to>' %s 2>&1 | FileCheck %s
; CHECK: Escaped: {@read_as_integer, @given_away, @f}

@in_pair = internal global i32 0
@in_vector = internal global i32 0
@read_as_integer = internal global i32 0
@given_away = internal global i32 0
declare void @take({ ptr, i64 })

; CHECK: %from_pair -> {@in_pair}
; CHECK: %from_vector -> {@in_vector}
; CHECK: %from_integer -> {outside
define void @f(i64 %n) {
  %slot = alloca { ptr, i64 }
  %half = insertvalue { ptr, i64 } poison, ptr @in_pair, 0
  %pair = insertvalue { ptr, i64 } %half, i64 %n, 1
  store { ptr, i64 } %pair, ptr %slot
  %from_pair = load ptr, ptr %slot

  %lane = insertelement <2 x ptr> poison, ptr @in_vector, i32 0
  %both = shufflevector <2 x ptr> %lane, <2 x ptr> poison, <2 x i32> zeroinitializer
  %from_vector = extractelement <2 x ptr> %both, i32 1

  %length = getelementptr i8, ptr %slot, i64 8
  %from_integer = load ptr, ptr %length

  %other = alloca { ptr, i64 }
  %second = getelementptr i8, ptr %other, i64 8
  store ptr @read_as_integer, ptr %second
  %punned = load { ptr, i64 }, ptr %other

  %gift = insertvalue { ptr, i64 } poison, ptr @given_away, 0
  call void @take({ ptr, i64 } %gift)
  ret void
}
