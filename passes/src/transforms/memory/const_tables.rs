//! `const-tables`: a stack slot that is only ever filled with constants becomes a constant global.
//!
//! ```llvm
//! ; before                                   ; after
//! %t = alloca [2 x i32]                      @table = private constant [2 x i32] [i32 3, i32 5]
//! store [2 x i32] [i32 3, i32 5], ptr %t
//! %at = getelementptr i32, ptr %t, i64 %i    %at = getelementptr i32, ptr @table, i64 %i
//! ```
//!
//! If no byte is written twice, a read sees either its one constant or, before that is written, undefined memory. A table
//! that is cleared and then patched is taken too, if the writes come in one order and every read follows the last.
//! The address must stay unobserved, since every call of the function now shares it.
//!
//! Cost: one walk of each slot's uses, which for most slots ends at the first store.

use std::collections::BTreeMap;

use memopt_ir::cfg::Flow;
use memopt_ir::{
    Align, AllocaKind, AttrKind, Captures, Const, ConstKind, Context, Function, GlobalData, GlobalKind, Inst, Linkage,
    MemIntrinsic, MemSource, MemoryKind, Op, StructBody, Type, TypeKind, UnnamedAddr, Value, Variable, bytes,
};
use memopt_memssa::{Effects, constant_gep_offset};
use rustc_hash::FxHashSet;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::dead_code::erase_dead;
use crate::{PassInfo, Unit};

statistics!("const-tables" { MOVED "slots turned into constant globals", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("const-tables", "Turns slots that hold only constants into constant globals", Action::Function(run))
};

/// A larger slot would add more to the program's file than its few stores do.
const MAX_BYTES: u64 = 4096;
/// That is, unless its bytes are written on every call.
const MAX_WRITTEN_BYTES: u64 = 1 << 16;
/// Many slots can flow into one web of phis, and following it for each would be quadratic.
const MAX_MERGES: usize = 16;

struct Plan {
    slot: Inst,
    size: u64,
    align: Align,
    /// Each constant with its offset, in order.
    pieces: Vec<(u64, Const)>,
    /// The writes and the lifetime markers.
    gone: Vec<Inst>,
}

fn run(unit: &mut Unit) {
    let flow = unit.flow();
    let (ctx, facts, effects, func) = (unit.ctx, unit.facts, unit.effects(), unit.func());
    let plans: Vec<Plan> = func.insts(func.entry()).filter_map(|inst| check(effects, &flow, inst)).collect();
    if plans.is_empty() {
        return;
    }
    let (func, report) = unit.edit_freely();
    let mut ordinals = 0..;
    for plan in plans {
        report.passed(&MOVED, plan.slot);
        let table = add_global(ctx, func, &plan, &mut ordinals);
        let mut unused = Vec::new();
        for inst in plan.gone {
            unused.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            func.erase(inst);
        }
        func.replace_and_erase(plan.slot, table);
        erase_dead(ctx, facts, func, &mut unused, || ());
    }
}

fn check(effects: Effects, flow: &Flow, slot: Inst) -> Option<Plan> {
    let Effects { ctx, func, .. } = effects;
    let Op::Alloca { align, kind: AllocaKind::Plain, .. } = func.op(slot) else { return None };
    let size =
        func.alloca_bytes(ctx, slot).filter(|&size| size <= MAX_WRITTEN_BYTES && func.inst_type(slot) == Type::PTR)?;
    let mut plan = Plan { slot, size, align, pieces: Vec::new(), gone: Vec::new() };
    let (mut pending, mut merges) = (vec![(slot, Some(0))], FxHashSet::default());
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    while let Some((pointer, offset)) = pending.pop() {
        for slot in func.uses(pointer) {
            let (user, position) = (func.user(slot), func.use_position(slot));
            let written = match (func.op(user), func.as_mem_intrinsic(ctx, user)) {
                (Op::Store(access), _) if position == 1 && access.is_simple() => func.operand(user, 0).as_const()?,
                (_, Some(transfer)) if position == 1 && !transfer.volatile => transferred(ctx, transfer)?,
                (Op::Gep(_), _) if func.inst_type(user) == Type::PTR && user != pointer => {
                    let step = constant_gep_offset(ctx, func, user.into());
                    pending.push((user, step.and_then(|step| i64::checked_add(offset?, step.1))));
                    continue;
                }
                (Op::Phi | Op::Select, _) if merges.len() < MAX_MERGES => {
                    pending.extend(merges.insert(user).then_some((user, None)));
                    continue;
                }
                _ if func.is_lifetime_marker(ctx, user) => {
                    plan.gone.push(user);
                    continue;
                }
                _ if only_reads(effects, user, position)
                    && effects.use_effect(slot, false).captures == Captures::NONE =>
                {
                    reads.push(user);
                    continue;
                }
                _ => return None,
            };
            // Padding within a type would hide the bytes of the next piece.
            let ty = ctx.constant(written).ty;
            let is_fit = ctx.store_bytes(ty)? == ctx.alloc_bytes(ty)? && is_static(ctx, written);
            let offset =
                u64::try_from(offset?).ok().filter(|&at| is_fit && at <= size && size_of(ctx, written) <= size - at)?;
            writes.push((user, offset, written));
            plan.gone.push(user);
        }
    }
    plan.pieces = writes.iter().map(|&(_, offset, written)| (offset, written)).collect();
    plan.pieces.sort_by_key(|piece| piece.0);
    plan.pieces.dedup();
    if plan.pieces.windows(2).any(|pair| pair[0].0 + size_of(ctx, pair[0].1) > pair[1].0) {
        plan.pieces = overlay(effects, flow, writes, &reads)?;
    }
    let written: u64 = plan.pieces.iter().map(|piece| size_of(ctx, piece.1)).sum();
    (written > 0 && size <= MAX_BYTES.max(2 * written)).then_some(plan)
}

/// What the slot holds after all `writes`, if they run in one order and before each of `reads`.
fn overlay(
    effects: Effects,
    flow: &Flow,
    mut writes: Vec<(Inst, u64, Const)>,
    reads: &[Inst],
) -> Option<Vec<(u64, Const)>> {
    let Effects { ctx, func, .. } = effects;
    let is_reachable = |inst| flow.cfg.is_reachable(func.block_of(inst));
    if !writes.iter().map(|write| write.0).chain(reads.iter().copied()).all(is_reachable) {
        return None;
    }
    writes.sort_by_key(|write| (flow.cfg.rank(func.block_of(write.0)), func.order_in_block(write.0)));
    let last = writes.last()?.0;
    // Whichever write runs again, all the later ones do too before the next read.
    if !writes.windows(2).all(|pair| flow.precedes(func, pair[0].0, pair[1].0))
        || !reads.iter().all(|&read| flow.precedes(func, last, read))
    {
        return None;
    }
    // From the last write back, each fills the stretches that are still free.
    let mut pieces = BTreeMap::<u64, Const>::new();
    for &(_, start, written) in writes.iter().rev() {
        let end = start + size_of(ctx, written);
        let first = pieces.range(..=start).next_back().map_or(start, |piece| *piece.0);
        let taken: Vec<(u64, u64)> = pieces.range(first..end).map(|(&at, &it)| (at, at + size_of(ctx, it))).collect();
        let mut free = start;
        for (from, to) in taken.into_iter().chain([(end, end)]) {
            if from > free {
                let (within, ty) =
                    ((free - start) as usize..(from - start) as usize, ctx.array_type(Type::I8, from - free));
                let part = || match ctx.const_kind(written)? {
                    ConstKind::Bytes(all) if ctx.member_type(ctx.constant(written).ty, 0) == Some(Type::I8) => {
                        Some(ctx.bytes(ty, all[within].into()))
                    }
                    _ => bytes::read_constant(ctx, written, (free - start) as i64, ty),
                };
                pieces.insert(free, if from - free == end - start { written } else { part()? });
            }
            free = free.max(to);
        }
    }
    Some(pieces.into_iter().collect())
}

fn size_of(ctx: &Context, piece: Const) -> u64 {
    ctx.alloc_bytes(ctx.constant(piece).ty).expect("a piece has a fixed size")
}

/// What a memset or a copy writes, if that is constant.
fn transferred(ctx: &Context, transfer: MemIntrinsic) -> Option<Const> {
    let length = ctx.as_u64(transfer.length).filter(|&length| length <= MAX_WRITTEN_BYTES)?;
    let ty = ctx.array_type(Type::I8, length);
    match transfer.source {
        MemSource::Byte(byte) => Some(ctx.bytes(ty, vec![ctx.as_u64(byte)? as u8; length as usize].into())),
        MemSource::Pointer(source) => {
            let data = ctx.global(ctx.as_global(source)?);
            let contents = data
                .definitive_initializer()
                .filter(|_| data.variable().is_some_and(|variable| variable.is_constant))?;
            if ctx.alloc_bytes(data.value_type) == Some(length) {
                Some(contents)
            } else {
                bytes::read_constant(ctx, contents, 0, ty)
                    .filter(|_| matches!(ctx.const_kind(contents), Some(ConstKind::Bytes(_))))
            }
        }
    }
}

/// Whether `user` at most reads through its operand at `position`, and does not take it for memory that it could write.
fn only_reads(effects: Effects, user: Inst, position: usize) -> bool {
    let Some(call) = effects.func.as_call(effects.ctx, user) else {
        return matches!(effects.func.op(user), Op::Load(access) if access.is_simple());
    };
    let Some(position) = position.checked_sub(1).filter(|&position| position < call.args.len()) else { return false };
    let owns = [
        AttrKind::Writable,
        AttrKind::DeadOnReturn,
        AttrKind::DeadOnUnwind,
        AttrKind::Initializes,
        AttrKind::StructRet,
    ];
    let on_arguments = effects.behavior(user).memory.on(MemoryKind::Argument);
    !effects.arg_effects(&call, position, on_arguments).may_write()
        && !owns.iter().any(|&kind| call.arg_has(position, kind))
}

/// Whether the linker can put `constant` in data that no comdat holds, and it may stand for the `undef` that the slot
/// holds before it is written. `poison` may not.
fn is_static(ctx: &Context, constant: Const) -> bool {
    let mut pending = vec![constant];
    while let Some(constant) = pending.pop() {
        let kind = &ctx.constant(constant).kind;
        let is_plain = match kind {
            ConstKind::Global(global) => {
                let data = ctx.global(*global);
                !data.is_thread_local()
                    && data.dll_storage.is_none()
                    && !(data.linkage.is_local() && data.comdat.is_some())
            }
            ConstKind::Expr(expr) => {
                matches!(expr.op, Op::Gep(_)) && expr.operands[1..].iter().all(|&index| ctx.as_int(index).is_some())
            }
            ConstKind::Int(_)
            | ConstKind::WideInt(_)
            | ConstKind::Float(_)
            | ConstKind::Bytes(_)
            | ConstKind::Splat(_) => true,
            ConstKind::Zero | ConstKind::Undef | ConstKind::Aggregate(_) => true,
            _ => false,
        };
        if !is_plain {
            return false;
        }
        pending.extend(kind.operands());
    }
    true
}

/// Adds the table, named after its function so that the name does not depend on which thread comes first.
fn add_global(ctx: &Context, func: &Function, plan: &Plan, ordinals: &mut impl Iterator<Item = u32>) -> Value {
    let (mut members, mut end) = (Vec::new(), 0);
    let gap = |bytes: u64| (bytes > 0).then(|| ctx.zero(ctx.array_type(Type::I8, bytes)));
    for &(offset, piece) in &plan.pieces {
        members.extend(gap(offset - end).into_iter().chain([piece]));
        end = offset + size_of(ctx, piece);
    }
    members.extend(gap(plan.size - end));
    let fields: Box<[Type]> = members.iter().map(|&member| ctx.constant(member).ty).collect();
    let ty = match fields.iter().all(|&field| field == fields[0]) {
        true => ctx.array_type(fields[0], fields.len() as u64),
        false => ctx.intern_type(TypeKind::Struct(StructBody { fields, packed: true })),
    };
    let mut variable = Variable::default();
    (variable.initializer, variable.is_constant) = (Some(ctx.aggregate(ty, &members)), true);

    let number = func.global().as_u32().to_string();
    let owner = Some(ctx.symbol(ctx.global(func.global()).name)).filter(|name| !name.is_empty());
    let stem =
        owner.map_or_else(|| [b"__table".as_slice(), number.as_bytes()].concat(), |name| [b"__table.", name].concat());
    let mut names = ordinals.map(|ordinal| [stem.as_slice(), format!(".{ordinal}").as_bytes()].concat());
    let name = names.find(|name| ctx.find_global(name).is_none()).expect("some name is free");
    let table = ctx.global_or_insert(&name, |name| {
        let mut data = GlobalData::new(name, ty, GlobalKind::Variable(variable));
        (data.linkage, data.unnamed_addr, data.align, data.dso_local) =
            (Linkage::Private, UnnamedAddr::Global, Some(plan.align), true);
        data
    });
    ctx.global_address(table).into()
}
