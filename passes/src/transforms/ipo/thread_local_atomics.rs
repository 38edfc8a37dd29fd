//! Turns an atomic operation on an object that stays in one thread into plain accesses.
//!
//! ```llvm
//! %old = atomicrmw add ptr %count, i32 1 seq_cst   =>   %old = load i32, ptr %count
//!                                                       %new = add i32 %old, 1
//!                                                       store i32 %new, ptr %count
//! ```
//!
//! An object stays in one thread if no global leads to it and the outside is never given it. An ordering matters only
//! where one thread reads what another has written at that address, so it goes too. Fences and volatile accesses stay.
//! Cost: one lookup in the points-to sets for each atomic operation.

use memopt_ir::{Access, BinOp, Cursor, Inst, IntPred, Op, Ordering, RmwOp, Type, Value};
use memopt_memssa::{Editor, View};

use crate::pass::Action;
use crate::report::statistics;
use crate::{Missed, PassInfo, Unit};

statistics!("thread-local-atomics" { LOWERED "atomic operations on objects of one thread made plain", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "thread-local-atomics",
        "Makes atomic operations on objects of one thread plain",
        Action::Function(run),
    )
};

/// The plain form of an atomic operation.
#[derive(Clone, Copy)]
enum Plain {
    Load,
    Store,
    Exchange,
    Update(BinOp),
    CompareExchange,
}

fn run(unit: &mut Unit) {
    let func = unit.func();
    let plain = |inst| Some((inst, find_plain(func.op(inst))?));
    let atomics: Vec<_> = func.find_insts(|inst| plain(inst).is_some()).into_iter().filter_map(plain).collect();
    if atomics.is_empty() || unit.facts.points_to().is_none() {
        return;
    }
    let (mut editor, report) = unit.edit();
    for (inst, (plain, access)) in atomics {
        let pointer = editor.func().operand(inst, matches!(plain, Plain::Store).into());
        match check(&editor.view(), inst, pointer) {
            Ok(()) => {
                report.passed(&LOWERED, inst);
                rewrite(&mut editor, inst, plain, pointer, access);
            }
            Err(reason) => report.missed(inst, reason),
        }
    }
}

fn find_plain(op: Op) -> Option<(Plain, Access)> {
    let (plain, access) = match op {
        Op::Load(access) => (Plain::Load, access),
        Op::Store(access) => (Plain::Store, access),
        Op::CmpXchg { access, .. } => (Plain::CompareExchange, access),
        Op::AtomicRmw(RmwOp::Xchg, access) => (Plain::Exchange, access),
        Op::AtomicRmw(RmwOp::Add, access) => (Plain::Update(BinOp::Add), access),
        Op::AtomicRmw(RmwOp::Sub, access) => (Plain::Update(BinOp::Sub), access),
        Op::AtomicRmw(RmwOp::And, access) => (Plain::Update(BinOp::And), access),
        Op::AtomicRmw(RmwOp::Or, access) => (Plain::Update(BinOp::Or), access),
        Op::AtomicRmw(RmwOp::Xor, access) => (Plain::Update(BinOp::Xor), access),
        _ => return None,
    };
    (access.ordering != Ordering::NotAtomic && !access.volatile).then_some((plain, access))
}

fn check(view: &View, inst: Inst, pointer: Value) -> Result<(), Missed> {
    let is_reachable = view.flow.cfg.is_reachable(view.func.block_of(inst));
    let stays = is_reachable && view.effects().facts.snapshots().any(|sets| sets.stays_in_one_thread(view, pointer));
    if stays { Ok(()) } else { Err(Missed::MayRace) }
}

fn rewrite(editor: &mut Editor, inst: Inst, plain: Plain, pointer: Value, Access { align, .. }: Access) {
    let (ty, operands) = (editor.func().inst_type(inst), editor.func().operands(inst).to_vec());
    let result = editor.insert_before(inst, |cursor| {
        let (old, new) = match plain {
            Plain::Load => return Some(cursor.load(ty, pointer, align).into()),
            Plain::Store => (None, operands[0]),
            Plain::Exchange => (Some(cursor.load(ty, pointer, align).into()), operands[1]),
            Plain::Update(op) => {
                let old = cursor.load(ty, pointer, align).into();
                (Some(old), cursor.binary(op, old, operands[1]))
            }
            Plain::CompareExchange => {
                let old = cursor.load(cursor.type_of(operands[1]), pointer, align).into();
                let is_expected = cursor.icmp(IntPred::Eq, old, operands[1]);
                (Some(make_pair(cursor, ty, [old, is_expected])), cursor.select(is_expected, operands[2], old))
            }
        };
        cursor.store(new, pointer, align);
        old
    });
    match result {
        Some(value) => editor.replace_and_erase(inst, value),
        None => editor.erase(inst),
    }
}

fn make_pair(cursor: &mut Cursor, ty: Type, members: [Value; 2]) -> Value {
    members.into_iter().zip(0..).fold(cursor.ctx.poison(ty).into(), |pair, (member, index)| {
        cursor.inst(Op::InsertValue(cursor.ctx.intern_indices(&[index])), ty, &[pair, member]).into()
    })
}
