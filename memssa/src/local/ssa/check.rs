//! Checks a MemorySSA that has been edited against one built afresh.

use memopt_ir::Inst;

use super::{AccessKind, MemorySsa, State};
use crate::View;

impl View<'_> {
    /// Succeeds if MemorySSA is what building it now would give, apart from phis that are no longer needed.
    pub fn check_memory_ssa(&self) -> Result<(), String> {
        let (func, kept) = (self.func, self.ssa());
        let fresh = MemorySsa::new(self.effects(), self.flow);
        let fault = |what: &str, inst: Inst| format!("MemorySSA has the wrong {what} for {:?} ({inst})", func.op(inst));
        // What the state must be at the end of each block, by the definition and with no shortcuts.
        let mut at_end = vec![State::LiveOnEntry; self.flow.cfg.reverse_postorder().len()];
        for (rank, &block) in self.flow.cfg.reverse_postorder().iter().enumerate() {
            let terminator = func.terminator(block);
            if fresh.has_phi(block) && !kept.has_phi(block) {
                return Err(fault("phi", terminator));
            }
            let inherited = self
                .flow
                .dom
                .parent(block)
                .map_or(State::LiveOnEntry, |parent| at_end[self.flow.cfg.rank(parent) as usize]);
            let mut state = if kept.has_phi(block) { State::Phi(block) } else { inherited };
            let mut listed = kept.accesses(block);
            for inst in func.insts(block) {
                if (kept.kind(inst), kept.behavior(inst)) != (fresh.kind(inst), fresh.behavior(inst)) {
                    return Err(fault("kind of access", inst));
                } else if kept.kind(inst).is_none() {
                    continue;
                } else if listed.next() != Some(inst) || kept.previous_access(inst) != fresh.previous_access(inst) {
                    return Err(fault("order of accesses", inst));
                } else if kept.state_before(func, inst) != state {
                    return Err(fault("defining access", inst));
                } else if kept.kind(inst) == Some(AccessKind::Def) {
                    state = State::Def(inst);
                }
            }
            if listed.next().is_some()
                || kept.state_at_end(block) != state
                || kept.always_completes(block) != fresh.always_completes(block)
            {
                return Err(fault("end of the block", terminator));
            }
            at_end[rank] = state;
        }

        for &block in self.flow.cfg.reverse_postorder().iter().filter(|&&block| !kept.has_phi(block)) {
            if self
                .flow
                .cfg
                .predecessors(block)
                .iter()
                .any(|&from| kept.state_at_end(from) != kept.state_at_start(block))
            {
                return Err(fault("phi", func.terminator(block)));
            }
        }
        Ok(())
    }
}
