; RUN: opt -S -passes=memcpyopt %s | FileCheck %s

declare tailcc void @guaranteed(ptr byval([64 x i8]) align 1)
declare void @hinted(ptr byval([64 x i8]) align 1)

; CHECK: tail call tailcc void @guaranteed({{.*}} %copy)
define tailcc void @keeps(ptr noalias %p, ptr noalias %copy) {
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %p, i64 64, i1 false)
  tail call tailcc void @guaranteed(ptr byval([64 x i8]) align 1 %copy)
  ret void
}
; CHECK: call void @hinted({{.*}} %p)
define void @forwards(ptr noalias %p, ptr noalias %copy) {
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %p, i64 64, i1 false)
  tail call void @hinted(ptr byval([64 x i8]) align 1 %copy)
  ret void
}
