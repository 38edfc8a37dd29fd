; An intrinsic's declaration gets the attributes that LLVM defines for it, whatever the file says.
; RUN: %{same-as-llvm}
; RUN: FileCheck %s --input-file %t.ours --implicit-check-not=mustprogress --implicit-check-not=invented

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr nonnull, i64, i1) mustprogress "invented"
declare void @llvm.donothing() mustprogress

; CHECK: Function Attrs: nounwind{{$}}
; CHECK-NEXT: @llvm.x86.sse2.pause
declare void @llvm.x86.sse2.pause() mustprogress memory(none) willreturn
declare <8 x i16> @llvm.x86.sse2.pmulh.w(<8 x i16> noundef, <8 x i16>) mustprogress
declare <4 x float> @llvm.x86.sse41.round.ps(<4 x float>, i32)
declare <4 x i32> @llvm.aarch64.neon.smax.v4i32(<4 x i32>, <4 x i32>) "invented"
declare void @llvm.aarch64.neon.st2.v4i32.p0(<4 x i32>, <4 x i32>, ptr)
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() mustprogress
declare i64 @llvm.riscv.vsetvli.i64(i64, i64, i64)
declare i32 @llvm.wasm.memory.size.i32(i32)

; One that is only called is declared with them too.
define i64 @time() {
  %now = call i64 @llvm.x86.rdtsc()
  ret i64 %now
}
