//! Whether a body means the same once it is part of its caller.

use std::cell::LazyCell;

use memopt_ir::{AllocaKind, AttrKind, AttrSetData, Context, Function, Inst, Intrinsic, Op, TailKind, cfg::Cfg};
use memopt_memssa::Effects;

use super::{is_static_slot, unwind};
use crate::Missed;
use crate::utils::copies::is_intrinsic_call;
use crate::utils::signatures::is_instrumented_alike;

/// The bytes that a recursive caller's frame may gain from one callee. Every level of the recursion pays them.
const RECURSIVE_FRAME_BYTES: u64 = 1024;
/// The same for any caller, which would hold the bytes while it calls other functions.
const FRAME_BYTES: u64 = 64 << 10;

/// Attributes that the callee's code relies on, and that do the caller no harm.
const CALLER_MUST_HAVE: [AttrKind; 3] =
    [AttrKind::NoImplicitFloat, AttrKind::SpeculativeLoadHardening, AttrKind::NoRedZone];
/// String attributes that may differ, since they describe the function's frame or only guide the code generator.
const MAY_DIFFER: [&[u8]; 9] = [
    b"frame-pointer",
    b"stack-protector-buffer-size",
    b"tune-cpu",
    b"no-trapping-math",
    b"alloc-family",
    b"probe-stack",
    b"disable-tail-calls",
    b"min-legal-vector-width",
    b"target-features",
];

/// Why a call is inlined. A forced callee may have no definition elsewhere, so only a change of meaning stops it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Motive {
    Forced,
    Chosen { is_caller_recursive: bool },
}

pub(super) fn check(effects: Effects, site: Inst, callee: &Function, motive: Motive) -> Result<(), Missed> {
    let Effects { ctx, func: caller, .. } = effects;
    let call = caller.as_call(ctx, site).expect("a site is a call");
    let data = ctx.global(callee.global());
    let (ours, theirs) = (ctx.global(caller.global()).function(), data.function());
    let (ours, theirs) = ours.zip(theirs).expect("bodies belong to functions");
    if data.is_interposable() {
        return Err(Missed::BodyMayBeReplaced);
    }
    let is_special = |position| {
        let is_on_stack =
            caller.type_of(ctx, call.args[position]) == ctx.pointer_type(ctx.data_layout().alloca_address_space());
        [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError].iter().any(|&it| call.arg_has(position, it))
            || call.arg_has(position, AttrKind::ByVal) && !is_on_stack
    };
    // A program's own `free` or allocator has a meaning that its body does not show.
    let is_allocator = call.has(AttrKind::AllocKind)
        || call.has(AttrKind::Builtin)
        || memopt_memssa::is_deallocator(ctx.symbol(data.name));
    let is_unusual = [AttrKind::Naked, AttrKind::PresplitCoroutine].iter().any(|&it| call.has(it))
        || call.returns_twice()
        || is_allocator
        || call.sig.calling_convention != theirs.calling_convention
        || !call.sig.bundles.is_empty()
        || matches!(caller.op(site), Op::CallBr(_))
        || theirs.prologue.is_some()
        || (0..call.args.len()).any(is_special);
    let unwinds_to_funclet = matches!(caller.op(site), Op::Invoke(_))
        && caller.successors(caller.block_of(site)).next_back().is_some_and(|pad| {
            let pad = caller.first_non_phi(pad);
            !matches!(caller.op(pad), Op::LandingPad { .. }) || caller.inst_type(pad) == memopt_ir::Type::TOKEN
        });
    if is_unusual || unwinds_to_funclet {
        return Err(Missed::CannotBeCopied);
    }
    let (outer, inner) = (caller.attrs(ctx), callee.attrs(ctx));
    let is_forced = motive == Motive::Forced;
    if ours.gc != theirs.gc || !mean_the_same(ctx, outer, inner) || !is_forced && !are_compiled_alike(ctx, outer, inner)
    {
        return Err(Missed::AttributesDiffer);
    }
    // In the caller, a loop that may run for ever would become one that must end.
    if outer.has(AttrKind::MustProgress) && !inner.has(AttrKind::MustProgress) && !inner.has(AttrKind::WillReturn) {
        let cfg = Cfg::new(callee);
        let closes_cycle = |&block: &_| cfg.successors(block).iter().any(|&next| cfg.rank(next) <= cfg.rank(block));
        if cfg.reverse_postorder().iter().any(closes_cycle) {
            return Err(Missed::AttributesDiffer);
        }
    }
    let has_same_features = LazyCell::new(|| added_features(ctx, outer).eq(added_features(ctx, inner)));
    let must_stay_tail = effects.is_guaranteed_tail_call(site);
    let mut frame_bytes = 0u64;
    for inst in callee.all_insts() {
        let can_move = match callee.op(inst) {
            Op::Alloca { kind, .. } => {
                frame_bytes = frame_bytes.saturating_add(callee.alloca_bytes(ctx, inst).unwrap_or(0));
                kind == AllocaKind::Plain && (inner.has(AttrKind::AlwaysInline) || is_static_slot(callee, inst))
            }
            Op::LandingPad { .. } | Op::Resume => ours.personality == theirs.personality,
            Op::IndirectBr | Op::CallBr(_) | Op::CatchSwitch { .. } | Op::CleanupPad => false,
            Op::Call(_) | Op::Invoke(_) => {
                // The copy is followed by a jump, so it cannot keep a promise of constant stack space.
                can_move_call(ctx, callee, inst, || *has_same_features)
                    && !(matches!(caller.op(site), Op::Invoke(_)) && unwind::throws_past_pads(ctx, callee, inst))
                    && !(must_stay_tail && Effects { func: callee, ..effects }.is_guaranteed_tail_call(inst))
            }
            _ => true,
        };
        if !can_move {
            return Err(Missed::CannotBeCopied);
        }
    }
    if callee.blocks().any(|block| callee.address_label(block).is_some()) {
        return Err(Missed::CannotBeCopied);
    }
    let limit = match motive {
        Motive::Forced => u64::MAX,
        Motive::Chosen { is_caller_recursive: true } => RECURSIVE_FRAME_BYTES,
        Motive::Chosen { is_caller_recursive: false } => FRAME_BYTES,
    };
    if frame_bytes > limit { Err(Missed::TooLargeForStack) } else { Ok(()) }
}

fn can_move_call(ctx: &Context, callee: &Function, inst: Inst, has_same_features: impl Fn() -> bool) -> bool {
    /// The intrinsics that speak of the frame or the function that they are in.
    const OF_THE_FRAME: [&[u8]; 12] = [
        b"llvm.eh.dwarf.cfa",
        b"llvm.eh.return",
        b"llvm.eh.unwind.init",
        b"llvm.stackaddress",
        b"llvm.returnaddress",
        b"llvm.addressofreturnaddress",
        b"llvm.frameaddress",
        b"llvm.sponentry",
        b"llvm.icall.branch.funnel",
        b"llvm.experimental.deoptimize",
        b"llvm.experimental.convergence",
        b"llvm.eh.sjlj",
    ];
    let call = callee.as_call(ctx, inst).expect("it is a call");
    if is_intrinsic_call(ctx, callee, inst) {
        let name = call.target.map_or(&[][..], |target| ctx.symbol(ctx.global(target).name));
        return !matches!(call.intrinsic, Some(Intrinsic::VaStart | Intrinsic::LocalEscape | Intrinsic::GcRoot))
            && (call.intrinsic.is_some() && call.sig.bundles.is_empty() && !call.has(AttrKind::Convergent)
                || !OF_THE_FRAME.iter().any(|start| name.starts_with(start)));
    }
    let forwards_varargs = call.sig.tail == Some(TailKind::MustTail)
        && ctx.function_type(call.sig.signature).is_some_and(|ty| ty.variadic);
    // Which registers carry a vector depends on the features of the function that makes the call.
    let passes_vector = || {
        call.args.iter().chain([&inst.into()]).any(|&value| {
            let ty = callee.type_of(ctx, value);
            ctx.is_vector(ty) || ctx.is_aggregate(ty)
        })
    };
    call.target != Some(callee.global())
        && !call.returns_twice()
        && !call.has(AttrKind::NoDuplicate)
        && !forwards_varargs
        && (!passes_vector() || has_same_features())
}

fn string<'a>(ctx: &'a Context, attrs: &AttrSetData, name: &[u8]) -> Option<&'a [u8]> {
    attrs.strings().find(|entry| ctx.symbol(entry.0) == name).map(|entry| ctx.symbol(entry.1))
}

/// The entries of `"target-features"`, less those that turn on what the architecture has anyway. rustc lists `+sse2` only on
/// the functions that wrap its instructions.
fn added_features<'a>(ctx: &'a Context, attrs: &AttrSetData) -> impl Iterator<Item = &'a [u8]> + Clone + use<'a> {
    let listed = string(ctx, attrs, b"target-features").unwrap_or_default().split(|&byte| byte == b',');
    // After an entry that turns something off, a later one may turn it on again.
    let has_baseline = ctx.triple().starts_with(b"x86_64") && !listed.clone().any(|it| it.starts_with(b"-"));
    listed.filter(move |&it| !(it.is_empty() || has_baseline && matches!(it, b"+sse" | b"+sse2")))
}

fn mean_the_same(ctx: &Context, caller: &AttrSetData, callee: &AttrSetData) -> bool {
    let features = |attrs| added_features(ctx, attrs);
    let has_features = || {
        features(callee).all(|it| features(caller).any(|ours| ours == it))
            && features(caller).all(|it| !it.starts_with(b"-") || features(callee).any(|theirs| theirs == it))
    };
    // Only vectors of more than 256 bits are ever split for being wider than this attribute.
    let width = |attrs| str::from_utf8(string(ctx, attrs, b"min-legal-vector-width")?).ok()?.parse::<u32>().ok();
    let is_wide_enough = || width(caller).zip(width(callee)).is_none_or(|(ours, theirs)| theirs <= ours.max(256));
    caller.has(AttrKind::StrictFP) == callee.has(AttrKind::StrictFP)
        && (caller.has(AttrKind::NullPointerIsValid) || !callee.has(AttrKind::NullPointerIsValid))
        && (caller.strings().eq(callee.strings()) || has_features() && is_wide_enough())
}

fn are_compiled_alike(ctx: &Context, caller: &AttrSetData, callee: &AttrSetData) -> bool {
    let protection = |attrs: &AttrSetData| {
        let levels = [AttrKind::StackProtect, AttrKind::StackProtectStrong, AttrKind::StackProtectReq];
        levels.iter().rposition(|&level| attrs.has(level))
    };
    let matters = |entry: &(memopt_ir::Symbol, _)| !MAY_DIFFER.contains(&ctx.symbol(entry.0));
    let probes = |attrs| string(ctx, attrs, b"probe-stack").is_some();
    is_instrumented_alike(caller, callee)
        && CALLER_MUST_HAVE.iter().all(|&kind| caller.has(kind) || !callee.has(kind))
        && protection(callee) <= protection(caller)
        && (caller.strings().eq(callee.strings())
            || caller.strings().filter(matters).eq(callee.strings().filter(matters))
                && (probes(caller) || !probes(callee)))
}
