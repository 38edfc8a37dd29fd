; Every kind of global, type, constant and attribute is printed as LLVM prints it.
; RUN: %{same-as-llvm}

source_filename = "a \22quoted\22 n\C3\A9me.c"
target datalayout = "E-m:e-p:32:32-p3:16:16-i64:64-n32-S64"
module asm "first"
module asm "second\0Athird"

%unused = type { i8 }
%7 = type { i32, %9 }
%9 = type <{ i8, ptr }>
%"a b" = type opaque
%empty = type {}
%alias = type <4 x i32>
$any = comdat any
$exact = comdat exactmatch
$"large st" = comdat largest
$unused = comdat samesize
$f = comdat nodeduplicate

@3 = private unnamed_addr constant [4 x i8] c"a\\\22\00", align 1
@8 = internal local_unnamed_addr global %7 { i32 1, %9 <{ i8 -1, ptr @3 }> }
@any = linkonce_odr hidden global i32 0, section "s", partition "p", comdat, align 4, !custom !0, !type !1, !type !0
@b = weak_odr protected thread_local(initialexec) addrspace(3) externally_initialized global i1 true, comdat($exact)
@c = linkonce dllexport thread_local global %empty {}, comdat($"large st") #0
@d = external dllimport global %"a b"
@e = extern_weak hidden global i8, code_model "large", no_sanitize_address, no_sanitize_hwaddress
@"f$" = common dso_local global [2 x i64] [i64 0, i64 0], sanitize_address_dyninit
@g = available_externally dso_preemptable constant %alias <i32 7, i32 7, i32 7, i32 7>
@llvm.used = appending global [1 x ptr] [ptr @g], section "llvm.metadata"
@ints = global { i8, i64, i128, i200, i65, i32, i32 } { i8 255, i64 -9223372036854775808,
  i128 170141183460469231731687303715884105727, i200 -12345678901234567890123456789, i65 18446744073709551616,
  i32 u0xFF, i32 s0xF0 }
@doubles = global [9 x double] [double 1.0, double -0.0, double 0.1, double 1.0e-6, double 123456.0, double 1234567.0,
  double 0x7FF8000000000001, double 0x1, double +1.5e+300]
@floats = global [5 x float] [float 0.5, float 0x3FB99999A0000000, float 0x7FF4000000000000, float 0xFFF0000000000000,
  float 0x36A0000000000000]
@formats = global { half, bfloat, half, x86_fp80, fp128, ppc_fp128 } { half 1.5, bfloat 0xR3F80, half 0xH7C01,
  x86_fp80 0xK4000C000000000000000, fp128 0xL00000000000000014000000000000000,
  ppc_fp128 0xM40000000000000003FF0000000000000 }
@uniform = global { [2 x i32], [2 x i8], <2 x ptr>, [2 x i8], <2 x float>, [0 x i8] } { [2 x i32] [i32 undef, i32 undef],
  [2 x i8] [i8 1, i8 2], <2 x ptr> splat (ptr @g), [2 x i8] [i8 poison, i8 undef], <2 x float> splat (float 1.0), [0 x i8] [] }
@expressions = global { ptr, ptr, i32, i16, ptr, ptr addrspace(3), i32, ptr, i32, i32 } {
  ptr getelementptr inbounds nuw inrange(-4, 8) (%7, ptr @8, i32 0, i32 1),
  ptr getelementptr nusw (i8, ptr @g, i32 0),
  i32 sub nsw (i32 ptrtoint (ptr @g to i32), i32 ptrtoint (ptr @any to i32)),
  i16 trunc (i32 xor (i32 ptrtoaddr (ptr @g to i32), i32 1) to i16),
  ptr inttoptr (i32 0 to ptr), ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)),
  i32 add (i32 1, i32 2), ptr bitcast (ptr @g to ptr), i32 bitcast (float 1.0 to i32),
  i32 extractelement (<2 x i32> <i32 4, i32 5>, i32 1) }
@addresses = global [6 x ptr] [ptr blockaddress(@jumps, %named), ptr blockaddress(@jumps, %5),
  ptr dso_local_equivalent @f, ptr no_cfi @f, ptr ptrauth (ptr @f, i32 2, i64 0), ptr ptrauth (ptr @f, i32 0, i64 0, ptr @g)]

@resolved = ifunc void (), ptr @resolver
@second = weak hidden unnamed_addr alias i8, getelementptr (i8, ptr @first, i32 1), partition "p"
@first = internal alias %7, ptr @8

define void @jumps(ptr %to) {
  indirectbr ptr %to, [label %named, label %5]
named:
  ret void
5:
  ret void
}

define ptr @resolver() { ret ptr null }

define weak_odr dso_local fastcc noundef range(i8 -1, 2) i8 @f(i8 signext %a, ptr byval(%7) align 8 "key"="v\0A", ptr %1)
    unnamed_addr addrspace(0) nounwind #0 section "t" partition "q" comdat align 16 gc "shadow-stack"
    prefix { i32 } { i32 1 } prologue i8 2 personality ptr @resolver !custom !{} {
  ret i8 0
}

declare !custom !0 extern_weak cc 77 void @12(ptr sret(i32) dead_on_unwind writable initializes((0, 4), (8, 12)) %named)
declare cc200 void @pointers(ptr captures(address, ret: address, provenance), ptr captures(ret: read_provenance),
    ptr captures(address_is_null, ret: none) dereferenceable(4) dereferenceable_or_null(8) dead_on_return, ...)
declare riscv_vls_cc(256) nofpclass(nan pinf nzero sub) float @classes(float nofpclass(1023), i1 range(i1 -1, 0))
declare x86_stdcallcc ptr @allocate(i32 allocalign, i32) allockind("alloc,zeroed,aligned") allocsize(1, 0) uwtable(sync)
declare void @effects() memory(read, argmem: readwrite, errnomem: none) vscale_range(2) alignstack(16) uwtable
declare target("spirv.Image", void, i32, 0, 1) @types(<vscale x 4 x i1>, ptr addrspace("A")) memory(inaccessiblemem: write)
declare void @llvm.not.in.any.table()

attributes #0 = { "z" "a"="1" }

!\31named = !{!0, !DIExpression()}
!0 = !{i32 1, !"s\00", null, ptr @g, !{!{}}}
!1 = distinct !{!1}
