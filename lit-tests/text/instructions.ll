; Every instruction, typed by hand, is printed as LLVM prints it.
; RUN: %{same-as-llvm}

declare i32 @personality(...)
declare void @g()
declare i32 @printf(ptr, ...)

define i32 @arithmetic(i32 %a, float %f, <2 x i32> %v, ptr %p, <vscale x 2 x i8> %s) {
  /* a block comment, with a } and a " in it */
  add nsw nuw i32 %a,1 sub i32 %a , %1   ; two on a line, and a stray }
  %7 = udiv exact i32 %a, %2
  or disjoint i32 %7, 4
  %"odd name" = shl nuw <2 x i32> %v, splat (i32 1)
  %x = fadd afn nnan reassoc float %f, 1.0
  %y = fneg fast float %x
  %c = fcmp nsz uno float %x, %y
  %d = icmp samesign ult <2 x i32> %v, zeroinitializer
  %e = select ninf i1 %c, float %x, float undef
  %t = trunc nsw nuw i32 %a to i8
  %z = zext nneg i8 %t to i64
  %u = uitofp nneg i8 %t to half
  %w = fpext contract float %f to double
  %i = ptrtoaddr ptr %p to i64
  %q = addrspacecast ptr %p to ptr addrspace(1)
  %fr = freeze i32 poison
  %lane = extractelement <2 x i32> %v, i64 1
  %ins = insertelement <2 x i32> %v, i32 %lane, i8 0
  %sh = shufflevector <2 x i32> %v, <2 x i32> poison, <3 x i32> <i32 3, i32 undef, i32 0>
  %same = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 1, i32 1>
  %sc = shufflevector <vscale x 2 x i8> %s, <vscale x 2 x i8> splat (i8 1), <vscale x 4 x i32> zeroinitializer
  %agg = insertvalue { i8, [2 x i32] } undef, i32 %a, 1, 1
  %mem = extractvalue { i8, [2 x i32] } %agg, 1, 0, !custom !{}, !another !{}, !annotation !{!"x"}
  %ptrs = getelementptr nuw inbounds { i8, i32 }, ptr %p, <2 x i32> %v, i32 1
  %arg = va_arg ptr %p, i32
  ret i32 %mem
}

define void @memory(ptr %p, i32 %n) {
  %a = alloca i64
  %b = alloca i8, i32 %n, align 2, addrspace(5)
  %c = alloca swifterror ptr
  %d = alloca inalloca { i8 }, i64 1
  %v = load volatile i64, ptr %a
  %w = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !range !{i32 0, i32 2, i32 5, i32 -7}
  store { i8, double } zeroinitializer, ptr %p
  store atomic ptr null, ptr %p syncscope("singlethread") release, align 8
  fence seq_cst
  %x = cmpxchg weak volatile ptr %p, i64 0, i64 %v acq_rel monotonic
  %y = atomicrmw volatile usub_sat ptr %p, i16 1 syncscope("agent") monotonic
  %z = atomicrmw fmaximum ptr %p, <2 x half> zeroinitializer seq_cst, align 8
  unreachable
}

define i32 @control(i32 %n, ptr %f, ...) {
"entry block":
  switch i32 %n, label %0 [ i32 1, label %loop i32 -1, label %loop ]
loop:
  %i = phi i32 [ 0, %"entry block" ], [ %next, %loop ], [ 0, %"entry block" ]
  %next = add i32 %i, 1
  br i1 true, label %loop, label %0, !llvm.loop !0, !prof !{!"branch_weights", !"expected", i32 1, i32 2}
  call i32 (ptr, ...) @printf(ptr noundef nonnull null, i8 signext 1) cold
  notail call coldcc void %f() [ "deopt"(i32 %n), "empty"() ]
  tail call fast float %f(float 1.0)
  %r = call { i32, i32 } asm sideeffect alignstack inteldialect "a\0Ab", "=r,=&r,=*m,r,~{memory}"(ptr elementtype(i32) %f, i32 1)
  %out = callbr i32 asm "", "=r,!i"() to label %a.label.long.enough.to.push.the.comment.past.its.column [label %dead]
a.label.long.enough.to.push.the.comment.past.its.column:
  %t = musttail call i32 (i32, ptr, ...) @control(i32 %out, ptr %f, ...)
  ret i32 %t
dead:
  ret i32 %out
never:
  %self = add i32 %self, 1
  %none = load i32, ptr poison
  br label %never
  uselistorder i32 %n, { 1, 0 }
}

define void @landing_pads() personality ptr @personality {
  %r = invoke i32 @personality() to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @g] filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
}

define void @funclets() personality ptr @personality {
  invoke void @g() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call void @g() [ "funclet"(token %catch) ]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}

define i8 @undeclared_intrinsics(i32 %a, ptr %p, <4 x i1> %mask) {
  %m = call i32 @llvm.umax(i32 %a, i32 1)
  %o = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %m)
  %c = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %m)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 0, i1 false)
  %v = call <4 x float> @llvm.masked.load.v4f32.p0(ptr %p, <4 x i1> %mask, <4 x float> poison)
  %f = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret i8 %c
}

!0 = !{!0}
