//! Counts how often a repeated load reads another value than before.
//!
//! A load stays because something in between *may* write its bytes. If a run shows that they do change, the load is needed,
//! and it would be wrong to advise a local copy. So a counting program keeps such a copy, and compares the two:
//!
//! ```llvm
//! %first = load i32, ptr %p
//! store i32 %first, ptr %copy
//! call void @opaque()
//! %again = load i32, ptr %p
//! %old = load i32, ptr %copy
//! %changed = icmp ne i32 %again, %old      ; is added to a counter
//! ```

use indexmap::IndexMap;
use memopt_ir::{
    Align, BinOp, Block, CastOp, Const, Context, Cursor, Function, Inst, IntPred, Op, Position, Type, Value,
};
use memopt_memssa::View;

use super::same_address::{SameAddress, value_of};
use crate::inspect::explain::Reuse;
use crate::{Finding, Subject};

/// The loads of one function that are compared.
#[derive(Default)]
pub struct Watches(Vec<Watch>);

/// Some loads of one address.
struct Watch {
    loads: Vec<Inst>,
    /// All the accesses that bring the copy up to date.
    accesses: Vec<Inst>,
    /// If the value is that of the last iteration: the blocks that enter the loop, where there is none yet.
    entries: Vec<Block>,
}

impl Watches {
    /// Chooses the loads that an obstacle keeps from reusing a value of at most 64 bits.
    pub fn new(view: &View, findings: &[Finding]) -> Self {
        /// Each loop that reads an address has its own copy, which every access to it updates.
        const MAX_UPDATES: usize = 1 << 16;
        let (ctx, func, loops, same) = (view.ctx, view.func, view.flow.loops(), SameAddress::new(view));
        let (mut watches, mut updates) = (IndexMap::<_, Watch>::new(), 0);
        for finding in findings.iter().filter(|it| it.subject == Subject::Load && it.culprit.is_some()) {
            let (Some(reuse), Some((accesses, _))) = (finding.reuse, same.of(view, finding.inst)) else { continue };
            let around = loops.innermost(func.block_of(finding.inst)).filter(|_| reuse == Reuse::LastIteration);
            let is_inside = |block| around.is_none_or(|around| loops.contains(around, block));
            let entering = around.map_or(&[][..], |around| view.flow.cfg.predecessors(loops.header(around)));
            let is_new = !watches.contains_key(&(accesses[0], around));
            updates += if is_new { accesses.len() } else { 0 };
            if updates > MAX_UPDATES {
                break;
            }
            let watch = watches.entry((accesses[0], around)).or_insert_with(|| Watch {
                loads: Vec::new(),
                accesses: accesses.iter().copied().filter(|&access| is_inside(func.block_of(access))).collect(),
                entries: entering.iter().copied().filter(|&block| !is_inside(block)).collect(),
            });
            watch.loads.push(finding.inst);
        }
        let can_reset = |&block: &Block| !func.op(func.terminator(block)).is_pad();
        let fits_word = |&access: &Inst| {
            let ty = func.type_of(ctx, value_of(func, access));
            [Type::PTR, Type::FLOAT, Type::DOUBLE].contains(&ty) || ctx.int_bits(ty).is_some_and(|bits| bits <= 64)
        };
        Self(
            watches
                .into_values()
                .filter(|it| it.entries.iter().all(can_reset) && it.accesses.iter().all(fits_word))
                .collect(),
        )
    }

    /// Adds the copies. For each run of a load, `count` gets whether there was a copy, and whether that differed.
    pub(super) fn insert(&self, ctx: &Context, func: &mut Function, count: impl Fn(&mut Cursor, Inst, [Value; 2])) {
        let align = Align::from_bytes(8).expect("it is a power of two");
        for watch in &self.0 {
            let first = func.first_inst(func.entry()).expect("a block has a terminator");
            let mut cursor = Cursor::new(ctx, func, Position::Before(first));
            let [copy, is_set] = [Type::I64, Type::I1].map(|ty| Value::from(cursor.alloca(ty, align)));
            cursor.store(ctx.zero(Type::I64).into(), copy, align);
            cursor.store(Const::FALSE.into(), is_set, align);
            for &block in &watch.entries {
                Cursor::before(ctx, func, func.terminator(block)).store(Const::FALSE.into(), is_set, align);
            }
            let loads: rustc_hash::FxHashSet<Inst> = watch.loads.iter().copied().collect();
            for &access in &watch.accesses {
                let (value, mut cursor) = (value_of(func, access), Cursor::after(ctx, func, access));
                let bits = as_word(&mut cursor, value);
                if loads.contains(&access) {
                    let (old, has_old) = (cursor.load(Type::I64, copy, align), cursor.load(Type::I1, is_set, align));
                    let differs = cursor.icmp(IntPred::Ne, bits, old.into());
                    let has_changed = cursor.binary(BinOp::And, differs, has_old.into());
                    count(&mut cursor, access, [has_old.into(), has_changed]);
                }
                cursor.store(bits, copy, align);
                cursor.store(Const::TRUE.into(), is_set, align);
            }
        }
    }
}

fn as_word(cursor: &mut Cursor, value: Value) -> Value {
    let integer = match cursor.type_of(value) {
        Type::PTR => cursor.cast(CastOp::PtrToInt, value, Type::I64),
        Type::FLOAT => cursor.cast(CastOp::BitCast, value, Type::I32),
        Type::DOUBLE => cursor.cast(CastOp::BitCast, value, Type::I64),
        _ => value,
    };
    let word = cursor.cast(CastOp::ZExt, integer, Type::I64);
    cursor.inst(Op::Freeze, Type::I64, &[word]).into()
}
