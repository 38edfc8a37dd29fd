//! Which pass has removed each access, for the page that shows a function before and after.

use memopt_ir::{Context, Function, Global, Inst, Op};

/// A load, store, copy or `alloca` that has gone.
#[derive(Clone, Copy, Debug)]
pub struct Removal {
    /// The function that it was in.
    pub function: Global,
    /// The instruction.
    pub inst: Inst,
    /// The pass that removed it.
    pub pass: &'static str,
}

/// The accesses that one function had before a pass.
pub(crate) struct Roll(Global, Vec<Inst>);

impl Roll {
    pub(crate) fn call(ctx: &Context, func: &Function) -> Self {
        let is_access = |&inst: &Inst| {
            matches!(
                func.op(inst),
                Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Alloca { .. }
            ) || func.as_mem_intrinsic(ctx, inst).is_some()
        };
        Self(func.global(), func.all_insts().filter(is_access).collect())
    }

    /// Takes those off the roll that `pass` has removed.
    pub(crate) fn strike(&mut self, func: &Function, pass: &'static str, removals: &mut Vec<Removal>) {
        let has_gone = |inst: &mut Inst| inst.as_u32() as usize >= func.inst_capacity() || !func.is_live(*inst);
        removals.extend(self.1.extract_if(.., has_gone).map(|inst| Removal { function: self.0, inst, pass }));
    }
}
