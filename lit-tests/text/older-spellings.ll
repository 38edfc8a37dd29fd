; Older spellings are upgraded as LLVM upgrades them.
; LLVM leaves a declaration of `llvm.lifetime.start.i64` behind, which is no valid intrinsic. We do not.
; RUN: opt -S %s | grep . > %t.ours
; RUN: %llvm-opt -S %s | grep -v 'lifetime.*[.]i64' | grep . > %t.theirs
; RUN: diff %t.ours %t.theirs

%list = type { i32, %list* }
@table = global void (i8*)* @reads
@cast = global i8* bitcast (void (i8*)** @table to i8*)

declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i32, i1)
declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
declare i32 @llvm.ctlz.i32(i32)
declare i8 @llvm.experimental.vector.reduce.add.v2i8(<2 x i8>)
declare void @llvm.assume(i1) readnone
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @reads(i8* nocapture readonly) readonly argmemonly
declare void @hidden_state() #0

define void @f(%list* %l, i32 addrspace(1)* %far, <2 x i1> %mask) !dbg !5 {
  %slot = alloca i32
  %bytes = bitcast i32* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* nonnull %bytes)
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %l)
  call void @llvm.dbg.declare(metadata i32* %slot, metadata !6, metadata !DIExpression()), !dbg !7
  tail call void @llvm.dbg.value(metadata i32 %n, metadata !6, metadata !DIExpression()) #0, !dbg !7
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* %l, i64 4, i1 false)
  call void @llvm.memset.p0i8.i32(i8* %bytes, i8 0, i32 4, i32 4, i1 false)
  %v = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %l, i32 2, <2 x i1> %mask, <2 x i8> undef)
  %sum = call i8 @llvm.experimental.vector.reduce.add.v2i8(<2 x i8> %v)
  %n = load i32, i32 addrspace(1)* %far, !tbaa !1
  %zeros = call i32 @llvm.ctlz.i32(i32 %n)
  call void @hidden_state() readnone
  call void @llvm.lifetime.end.p0(i64 4, ptr %slot)
  ret void
}

attributes #0 = { inaccessiblememonly writeonly }

!llvm.module.flags = !{!2, !8}
!llvm.dbg.cu = !{!3}
!0 = !{!"root"}
!1 = !{!"int", !0}
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(language: DW_LANG_C99, file: !4)
!4 = !DIFile(filename: "a.c", directory: "/")
!5 = distinct !DISubprogram(name: "f", unit: !3, isLocal: true, isOptimized: true)
!6 = !DILocalVariable(name: "x", scope: !5)
!7 = !DILocation(line: 1, scope: !5)
!8 = !{i32 7, !"PIC Level", i32 2}
