; A pass that moves arguments, or objects, from one function to another drops the sets from before it.
; RUN: opt -S -passes='require<points-to>,deadargelim,function(gvn)' %s | lli | FileCheck %s
; RUN: opt -S -passes='require<points-to>,function-attrs,argpromotion,function(gvn)' %s | lli | FileCheck %s
; RUN: opt -S -passes='require<points-to>,ipsccp,function(gvn)' %s | lli | FileCheck %s
; RUN: opt -S -passes='require<points-to>,cgscc(inline),function(gvn)' %s | lli | FileCheck %s
; RUN: opt -S -passes='require<points-to>,inline,gvn' -aa-pipeline=default,sfs-aa -points-to-context=clone %s \
; RUN:   | lli | FileCheck %s
; CHECK: 7

@format = private constant [4 x i8] c"%d\0A\00"
@other = internal global i32 5
declare i32 @printf(ptr, ...)

; Once %unused or %read is gone, %p has its position, and must not have its set.
define internal i32 @probe(ptr %unused, ptr %read, ptr %p, ptr %q) {
  %five = load i32, ptr %read
  store i32 1, ptr %p
  store i32 2, ptr %q
  %two = load i32, ptr %p
  %sum = add i32 %five, %two
  ret i32 %sum
}

define i32 @main() {
  %slot = alloca i32
  %five = alloca i32
  store i32 5, ptr %five
  %v = call i32 @probe(ptr @other, ptr %five, ptr %slot, ptr %slot)
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
