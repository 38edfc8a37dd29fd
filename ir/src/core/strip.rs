//! Drops a module's debug information, as the parser must when that cannot be trusted.

use crate::{Attachments, Context, Function, Md, MdKind, Module, NodeKind};

impl Module {
    /// Removes locations, debug records and the debug metadata of globals. Returns whether there were any.
    #[doc(hidden)]
    pub fn strip_debug_info(&mut self) -> bool {
        let named = &mut self.ctx.metadata.named;
        let count = named.len();
        named.retain(|name, _| !name.starts_with(b"llvm.dbg.") && **name != *b"llvm.gcov");
        let mut changed = named.len() < count;
        for global in self.ctx.globals() {
            let old = self.ctx.attachments(self.ctx.global(global).metadata);
            let kept = &old[old.partition_point(|entry| entry.0 == MdKind::DBG)..];
            if kept.len() < old.len() {
                (self.ctx.global_mut(global).metadata, changed) = (self.ctx.intern_attachments(kept), true);
            }
        }
        // Only `!dbg` leads to the rest, so a module with none is not searched further.
        changed |= self.functions.iter().any(Function::has_debug_info);
        if changed {
            self.functions.iter_mut().for_each(|func| strip_function(&self.ctx, func));
        }
        changed
    }
}

fn strip_function(ctx: &Context, func: &mut Function) {
    let allocated_type = ctx.md_kind(b"heapallocsite");
    let mut loops = rustc_hash::FxHashMap::default();
    func.clear_debug_info();
    for inst in func.all_insts().collect::<Vec<_>>() {
        if func.attachments(inst) != Attachments::EMPTY {
            func.retain_metadata(ctx, inst, |kind| kind != MdKind::DI_ASSIGN_ID && kind != allocated_type);
            let id = func.metadata(ctx, inst, MdKind::LOOP);
            let stripped = id.and_then(|id| *loops.entry(id).or_insert_with(|| loop_without_locations(ctx, id)));
            func.set_metadata(ctx, inst, MdKind::LOOP, stripped);
        }
    }
}

/// A loop's metadata without its source range; `None` if it said nothing else.
fn loop_without_locations(ctx: &Context, id: Md) -> Option<Md> {
    let is_location = |operand: &Option<Md>| operand.and_then(|md| ctx.md_node_kind(md)) == Some(NodeKind::Location);
    let (locations, properties): (Vec<_>, Vec<_>) = ctx.md_tuple(id)?.skip(1).partition(is_location);
    match (&locations[..], &properties[..]) {
        ([], _) => Some(id),
        (_, []) => None,
        _ => Some(ctx.new_md_self_tuple(&properties)),
    }
}
