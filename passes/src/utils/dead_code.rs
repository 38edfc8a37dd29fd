//! Erasing what has become unused.

use memopt_ir::{Context, Function, Inst};
use memopt_memssa::{Effects, ModuleFacts};

/// Empties `maybe_dead`, erasing those that are dead and the operands that die with them. MemorySSA is not kept in step.
pub(crate) fn erase_dead(
    ctx: &Context,
    facts: &ModuleFacts,
    func: &mut Function,
    maybe_dead: &mut Vec<Inst>,
    mut on_erase: impl FnMut(),
) {
    while let Some(inst) = maybe_dead.pop() {
        if func.is_live(inst) && (Effects { ctx, func, facts }).is_dead(inst) {
            maybe_dead.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            func.erase(inst);
            on_erase();
        }
    }
}
