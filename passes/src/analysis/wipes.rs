//! Finds the memsets that wipe a secret, so that the user can be warned when any pass removes one.
//!
//! ```llvm
//! call void @use(ptr %key)
//! call void @llvm.memset(ptr %key, i8 0, i64 32, i1 false)   ; nothing reads this, so it may go
//! ret void
//! ```

use memopt_ir::{Inst, Intrinsic, MemSource};
use memopt_memssa::{AccessKind, BaseKind, Memory, View};

use crate::Unit;
use crate::analysis::between::{Stretch, find};
use crate::analysis::liveness::{Detail, Liveness};
use crate::analysis::undefined::is_uninitialized;

/// The wipes of the function. It builds a MemorySSA of its own, so that asking for remarks changes no result.
pub(crate) fn find_wipes(unit: &mut Unit) -> Vec<Inst> {
    let (ctx, func) = (unit.ctx, unit.func());
    let is_memset = |&inst: &Inst| {
        let transfer = func.as_mem_intrinsic(ctx, inst).filter(|transfer| !transfer.volatile);
        matches!(transfer.map(|transfer| transfer.source), Some(MemSource::Byte(byte)) if !ctx.is_undef_or_poison(byte))
    };
    let mut memsets: Vec<Inst> = func.all_insts().filter(is_memset).collect();
    if !memsets.is_empty() {
        let flow = unit.flow();
        let (memory, mut liveness) = (Memory::new(unit.effects(), &flow), Liveness::default());
        let view = View::new(unit.effects(), &flow, &memory);
        memsets.retain(|&memset| view.ssa().kind(memset).is_some() && is_wipe(&view, &mut liveness, memset));
    }
    memsets
}

/// Whether `memset` clears a local buffer after its last use. One that comes before the first use, or that something
/// overwrites, only initializes.
fn is_wipe(view: &View, liveness: &mut Liveness, memset: Inst) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    let location = view.written_location(memset).expect("a memset writes");
    if !matches!(location.address.kind, BaseKind::Stack | BaseKind::Fresh)
        || is_uninitialized(view, view.clobber(memset, &location), &location)
        || liveness.check_dead(view, memset, &location, Detail::AnyByte).is_err()
    {
        return false;
    }
    let overwrites = |access| {
        view.ssa().kind(access) == Some(AccessKind::Def)
            && view.written_location(access).is_some_and(|written| written.address.base == location.address.base)
    };
    // In a loop, what follows the end of the buffer's life is the next iteration's use of it.
    let ends_life = |access| {
        func.intrinsic(ctx, access) == Some(Intrinsic::LifetimeEnd) && func.operand(access, 1) == location.address.base
    };
    let next = find(view, memset, Stretch::Until(None), &location, |access| overwrites(access) || ends_life(access));
    !next.accesses.first().copied().is_some_and(overwrites)
}
