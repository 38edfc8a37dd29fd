//! Older spellings of intrinsics and metadata, brought up to date as LLVM does when it reads them.

use smallvec::SmallVec;

use crate::core::intrinsics::{Generic, is_target_specific, target_attrs};
use crate::{
    Align, Attachments, Attr, AttrKind, AttrList, AttrListData, CallSigData, CastOp, Const, Context, Function,
    FunctionType, GlobalData, GlobalKind, Inst, Md, MdKind, Op, Type, TypeKind, Value,
};

/// How the arguments of a call to an older form of an intrinsic change.
#[derive(Clone, Copy)]
pub(crate) enum CallUpgrade {
    /// A lifetime marker loses its size, and now takes nothing but an `alloca`.
    Lifetime,
    /// The argument at this position was an alignment, and is now an attribute of the pointer arguments before it.
    Alignment(usize),
    /// Flags were added at the end, for which `false` is what older calls meant.
    MoreFlags,
}

/// The form that an intrinsic has today.
pub(crate) struct CurrentIntrinsic {
    pub name: Vec<u8>,
    pub signature: Type,
    pub upgrade: Option<CallUpgrade>,
}

/// The starts of names that changed.
const RENAMED: [(&str, &str); 11] = [
    ("llvm.experimental.vector.reduce.v2.", "llvm.vector.reduce."),
    ("llvm.experimental.vector.reduce.", "llvm.vector.reduce."),
    ("llvm.experimental.vector.extract.", "llvm.vector.extract."),
    ("llvm.experimental.vector.insert.", "llvm.vector.insert."),
    ("llvm.experimental.vector.reverse.", "llvm.vector.reverse."),
    ("llvm.experimental.vector.interleave2.", "llvm.vector.interleave2."),
    ("llvm.experimental.vector.deinterleave2.", "llvm.vector.deinterleave2."),
    ("llvm.experimental.vector.partial.reduce.add.", "llvm.vector.partial.reduce.add."),
    ("llvm.experimental.stepvector.", "llvm.stepvector."),
    ("llvm.invariant.group.barrier", "llvm.launder.invariant.group"),
    ("llvm.flt.rounds", "llvm.get.rounding"),
];

/// What the intrinsic called `name`, used with the function type `signature`, is today.
pub(crate) fn intrinsic(ctx: &Context, name: &[u8], signature: Type) -> Result<CurrentIntrinsic, String> {
    if is_target_specific(name) {
        return Ok(CurrentIntrinsic { name: name.to_vec(), signature, upgrade: None });
    }
    let shown = String::from_utf8_lossy(name);
    let renamed =
        || RENAMED.iter().find_map(|(old, new)| Some([new.as_bytes(), name.strip_prefix(old.as_bytes())?].concat()));
    let generic = Generic::find(name).or_else(|| Generic::find(&renamed()?));
    let generic = generic.ok_or_else(|| format!("unknown intrinsic '@{shown}'"))?;
    let old = ctx.function_type(signature).expect("a call has a function type");
    let mut params = old.params.to_vec();
    let upgrade = match (generic.stem, params.len()) {
        ("lifetime.start" | "lifetime.end", 2) => Some(CallUpgrade::Lifetime),
        ("memcpy" | "memmove" | "memset", 5) => Some(CallUpgrade::Alignment(3)),
        ("masked.load" | "masked.gather", 4) => Some(CallUpgrade::Alignment(1)),
        ("masked.store" | "masked.scatter", 4) => Some(CallUpgrade::Alignment(2)),
        ("ctlz" | "cttz", 1) | ("objectsize", 2 | 3) => Some(CallUpgrade::MoreFlags),
        _ => None,
    };
    match upgrade {
        Some(CallUpgrade::Lifetime) => _ = params.remove(0),
        Some(CallUpgrade::Alignment(position)) => _ = params.remove(position),
        Some(CallUpgrade::MoreFlags) => params.resize(if generic.stem == "objectsize" { 4 } else { 2 }, Type::I1),
        None => {}
    }
    let signature = ctx.intern_type(TypeKind::Function(FunctionType { params: params.into(), ..*old }));
    let name = generic
        .mangled_name(ctx, signature)
        .ok_or_else(|| format!("the intrinsic '@{shown}' cannot have this type"))?;
    Ok(CurrentIntrinsic { name, signature, upgrade })
}

/// An intrinsic has the attributes of our tables, whatever it is declared with.
pub(crate) fn take_attrs_from_table(ctx: &Context, data: &mut GlobalData) {
    let (name, signature) = (ctx.symbol(data.name), data.value_type);
    let GlobalKind::Function(decl) = &mut data.kind else { return };
    if let Some(generic) = Generic::find(name).filter(|generic| generic.mangled_name(ctx, signature).is_some()) {
        (decl.attrs, decl.intrinsic) = (generic.attrs(ctx, signature), crate::Intrinsic::from_name(name));
    } else if let Some(attrs) = target_attrs(ctx, name, signature) {
        decl.attrs = attrs;
    }
}

/// Changes the arguments of `call`, whose callee is already the current declaration.
pub(crate) fn rewrite_call(ctx: &Context, func: &mut Function, call: Inst, upgrade: CallUpgrade) {
    let Op::Call(old) = func.op(call) else { return };
    let old = ctx.call_sig(old);
    let callee = ctx.as_global(func.operand(call, 0)).expect("the callee is an intrinsic");
    let signature = ctx.global(callee).value_type;
    let param_count = |ty| ctx.function_type(ty).map_or(0, |signature| signature.params.len());
    // The verifier rejects a call that disagrees with its own type.
    if old.arg_count as usize != param_count(old.signature) || !old.bundles.is_empty() {
        return;
    }
    let mut args = func.operands(call)[1..].to_vec();
    let mut attrs = AttrListData::default();
    match upgrade {
        CallUpgrade::Lifetime => {
            args = vec![without_casts(ctx, func, args[1])];
            if !matches!(func.def(args[0]), Some((_, Op::Alloca { .. }))) {
                return func.erase(call);
            }
        }
        CallUpgrade::Alignment(position) => {
            let align = ctx.as_u64(args.remove(position)).and_then(Align::from_bytes);
            attrs = ctx.attr_list(old.attrs).clone();
            attrs.set_param(args.len(), attrs.param(args.len()));
            attrs.params.remove(position);
            // Of the vector operations, only the last argument before the alignment is an address.
            let addresses = if position == 3 { 0..2 } else { position - 1..position };
            for at in addresses.filter(|&at| ctx.is_pointer(ctx.scalar_type(func.type_of(ctx, args[at])))) {
                let set = attrs.param(at);
                attrs.set_param(
                    at,
                    align.map_or(set, |align| ctx.with_attr(set, Attr::Int(AttrKind::Alignment, align.bytes()))),
                );
            }
        }
        CallUpgrade::MoreFlags => args.resize(param_count(signature), Const::FALSE.into()),
    }
    func.truncate_operands(call, 1);
    args.iter().for_each(|&arg| func.push_operand(call, arg));
    let attrs: AttrList = ctx.intern_attr_list(attrs);
    func.set_op(call, Op::Call(ctx.intern_call_sig(CallSigData::new(signature, attrs, args.len() as u32))));
}

/// The pointer that `pointer` is a cast of, or is at no offset from.
fn without_casts(ctx: &Context, func: &Function, mut pointer: Value) -> Value {
    // Unreachable code may hold a cycle of casts. No real chain is this long.
    for _ in 0..64 {
        let Some((inst, Op::Cast(CastOp::BitCast) | Op::Gep(_))) = func.def(pointer) else { break };
        let (&base, indices) = func.operands(inst).split_first().expect("both have a first operand");
        if !indices.iter().all(|&index| ctx.is_zero(index)) {
            break;
        }
        pointer = base;
    }
    pointer
}

/// The list of an instruction's attachments. Of two of the same kind, the later wins.
pub(crate) fn instruction_attachments(ctx: &Context, written: &[(MdKind, Md)]) -> Attachments {
    let upgrade = |&(kind, md): &(MdKind, Md)| (kind, if kind == MdKind::TBAA { access_tag(ctx, md) } else { md });
    let mut entries: SmallVec<[_; 8]> = written.iter().rev().map(upgrade).collect();
    entries.sort_by_key(|entry| entry.0);
    entries.dedup_by_key(|entry| entry.0);
    ctx.intern_attachments(&entries)
}

/// A TBAA tag. Before struct paths, a scalar type stood in its place: `!{!"int", !root}`.
fn access_tag(ctx: &Context, tag: Md) -> Md {
    let operands: SmallVec<[Option<Md>; 4]> = ctx.md_tuple(tag).into_iter().flatten().take(4).collect();
    let zero = || Some(ctx.intern_md_const(ctx.uint(Type::I64, 0)));
    match operands[..] {
        [] => tag,
        [Some(first), _, _, ..] if ctx.md_node_kind(first).is_some() => tag,
        [name, parent, is_constant] => {
            let scalar = Some(ctx.intern_md_tuple(&[name, parent]));
            ctx.intern_md_tuple(&[scalar, scalar, zero(), is_constant])
        }
        _ => ctx.intern_md_tuple(&[Some(tag), Some(tag), zero()]),
    }
}

/// Gives some module flags the way of merging that they have today.
pub(crate) fn module_flags(ctx: &mut Context) {
    const ERROR: u64 = 1;
    const MAX: u64 = 7;
    const MIN: u64 = 8;
    let upgrade = |flag: Md| {
        let mut operands: Vec<Option<Md>> = ctx.md_tuple(flag)?.collect();
        let [Some(behavior), Some(name), _] = operands[..] else { return None };
        let behavior = match (ctx.md_string(name)?, ctx.as_u64(ctx.md_const(behavior)?)?) {
            (b"PIC Level", ERROR | MAX) | (b"branch-target-enforcement", ERROR) => MIN,
            (name, ERROR) if name.starts_with(b"sign-return-address") => MIN,
            (b"PIE Level", ERROR) => MAX,
            _ => return None,
        };
        operands[0] = Some(ctx.intern_md_const(ctx.uint(Type::I32, behavior.into())));
        Some(ctx.intern_md_tuple(&operands))
    };
    let flags: Vec<Md> =
        ctx.named_metadata("llvm.module.flags").iter().map(|&flag| upgrade(flag).unwrap_or(flag)).collect();
    if let Some(old) = ctx.metadata.named.get_mut(&b"llvm.module.flags"[..]) {
        *old = flags;
    }
}
