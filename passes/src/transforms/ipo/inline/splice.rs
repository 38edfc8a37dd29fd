//! Copies a callee's body into the place of a call.
//!
//! ```llvm
//! ; before                            ; after
//! head:                               head:
//!   %r = call i32 @callee(i32 %x)       br label %entry.i
//!   use %r                            entry.i:                ; the copy, with %x for the argument
//!                                       br label %tail        ; one for each `ret`
//!                                     tail:
//!                                       %r = phi i32 ...
//!                                       use %r
//! ```
//!
//! Instructions are folded as they are copied, and a block that no folded branch leads to is not copied at all. Slots
//! go to the caller's entry, and get lifetime markers, so that the code generator can let them share space.

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::debug_info::InlinedLocations;
use memopt_ir::{
    Align, AttrKind, Block, Context, Cursor, Function, Inst, Intrinsic, Md, MdKind, NodeKind, Op, Position, TailKind,
    Type, Value, ValueKind,
};
use smallvec::SmallVec;

use super::scopes::{self, Scopes};
use super::{is_static_slot, unwind};
use crate::utils::constants::{fold_with, taken_target, tested_value};
use crate::utils::copies::FreshMetadata;
use crate::utils::edges::prune_phis;

struct Splice<'a> {
    ctx: &'a Context,
    func: &'a mut Function,
    callee: &'a Function,
    site: Inst,
    args: SmallVec<[Value; 8]>,
    values: Vec<Option<Value>>,
    blocks: SecondaryMap<Block, Option<Block>>,
    /// Each instruction that was copied, and its copy.
    copied: Vec<(Inst, Inst)>,
    /// The new slots that were alive from the callee's start.
    unmarked_slots: Vec<Inst>,
    /// Whether a slot of varying size was copied, which the return would have freed.
    grows_stack: bool,
    /// Whether copied calls may keep `tail`, which promises that they touch no slot of the function that they are in.
    keeps_tail: bool,
}

/// Inlines `callee` at `site`, and gives the calls of the copy.
pub(super) fn inline_call(ctx: &Context, func: &mut Function, site: Inst, callee: &Function) -> Vec<Inst> {
    let call = func.as_call(ctx, site).expect("a site is a call");
    let (args, keeps_tail) = (call.args.into(), matches!(call.sig.tail, Some(TailKind::Tail | TailKind::MustTail)));
    let cannot_unwind = call.function_attrs()[0].has(AttrKind::NoUnwind);
    let values = vec![None; callee.inst_capacity()];
    let (blocks, copied, unmarked_slots, grows_stack) = Default::default();
    let mut splice =
        Splice { ctx, func, callee, site, args, values, blocks, copied, unmarked_slots, grows_stack, keeps_tail };
    let scopes = Scopes::new(ctx, splice.func, site, callee);
    splice.copy_by_value_arguments();
    splice.copy_blocks();
    splice.fill_phis();
    splice.translate_metadata(&scopes);
    let Splice { func, blocks, copied, unmarked_slots, grows_stack, .. } = splice;
    let copies: Vec<Inst> = copied.into_iter().map(|pair| pair.1).collect();

    let head = func.block_of(site);
    let (tail, pad) = make_tail(func, site);
    let mut previous = head;
    for block in callee.blocks().filter_map(|block| blocks[block]) {
        func.place_block_after(block, Some(std::mem::replace(&mut previous, block)));
    }
    let mut cursor = Cursor::before(ctx, func, site);
    unmarked_slots.iter().for_each(|&slot| _ = cursor.lifetime_marker(Intrinsic::LifetimeStart, slot.into()));
    let space = ctx.data_layout().alloca_address_space();
    let saved = grows_stack.then(|| {
        cursor.call_intrinsic(&format!("llvm.stacksave.p{space}"), ctx.pointer_type(space), &[], Default::default())
    });
    for &exit in &copies {
        if matches!(func.op(exit), Op::Ret | Op::Resume) {
            let mut cursor = Cursor::before(ctx, func, exit);
            unmarked_slots.iter().for_each(|&slot| _ = cursor.lifetime_marker(Intrinsic::LifetimeEnd, slot.into()));
            if let Some(saved) = saved {
                let name = format!("llvm.stackrestore.p{space}");
                cursor.call_intrinsic(&name, Type::VOID, &[saved.into()], Default::default());
            }
        }
    }
    let result = redirect_returns(ctx, func, site, &copies, tail);
    if let Some(pad) = pad {
        unwind::redirect(ctx, func, &copies, head, pad, cannot_unwind);
    }
    while let Some(old) = func.next_inst(site) {
        func.move_records(old, func.first_non_phi(tail));
        func.erase(old);
    }
    Cursor::after(ctx, func, site).jump(blocks[callee.entry()].expect("the entry is copied"));
    match result {
        Some(result) => func.replace_and_erase(site, result),
        None => func.erase(site),
    }
    prune_phis(func, &mut pad.into_iter().collect());
    copies.into_iter().filter(|&copy| func.is_live(copy) && func.op(copy).call_sig().is_some()).collect()
}

/// Gives a new block for what follows `site`, and the block that an `invoke` unwinds to.
fn make_tail(func: &mut Function, site: Inst) -> (Block, Option<Block>) {
    let head = func.block_of(site);
    if let Some(next) = func.next_inst(site) {
        return (func.split_block(next), None);
    }
    let targets: SmallVec<[Block; 2]> = func.successors(head).collect();
    (func.split_edge(head, targets[0]), Some(targets[1]))
}

/// Turns each `ret` into a jump to `tail`, and gives the value that was returned.
fn redirect_returns(ctx: &Context, func: &mut Function, site: Inst, copies: &[Inst], tail: Block) -> Option<Value> {
    let mut incoming: SmallVec<[Value; 4]> = SmallVec::new();
    for &exit in copies {
        if func.op(exit) == Op::Ret {
            let block = func.block_of(exit);
            incoming.extend(func.operands(exit).first().into_iter().flat_map(|&value| [value, block.into()]));
            Cursor::after(ctx, func, exit).jump(tail);
            func.erase(exit);
        }
    }
    let ty = func.inst_type(site);
    match incoming[..] {
        _ if ty == Type::VOID => None,
        [] => Some(ctx.poison(ty).into()),
        [only, _] => Some(only),
        _ => {
            let phi = func.create_inst(Op::Phi, ty, &incoming);
            func.insert(phi, func.start_of(tail));
            Some(phi.into())
        }
    }
}

impl Splice<'_> {
    /// What stands for a value of the callee, if it has been copied.
    fn find(&self, value: Value) -> Option<Value> {
        match value.kind() {
            ValueKind::Inst(inst) => self.values[inst.index()],
            ValueKind::Arg(arg) => Some(self.args[arg.index()]),
            ValueKind::Block(block) => self.blocks[block].map(Value::from),
            ValueKind::Const(_) => Some(value),
        }
    }

    fn get(&self, value: Value) -> Value {
        self.find(value).expect("a value is copied before the blocks that it dominates")
    }

    /// A `byval` argument is a copy that the call made.
    fn copy_by_value_arguments(&mut self) {
        let ctx = self.ctx;
        for arg in self.callee.args() {
            let call = self.func.as_call(ctx, self.site).expect("a site is a call");
            let Some(&memopt_ir::Attr::Type(_, ty)) = call.arg_attr(arg.index(), AttrKind::ByVal) else { continue };
            let layout = ctx.layout(ty).expect("a byval type has a size");
            let stated = call.arg_align(arg.index()).max(self.callee.arg_attrs(ctx, arg).align());
            let align = layout.preferred_align.max(stated.unwrap_or(Align::ONE));
            let start = self.func.start_of(self.func.entry());
            let slot = Cursor::new(ctx, self.func, start).alloca(ty, align);
            let (source, bytes) = (self.args[arg.index()], ctx.uint(Type::I64, layout.alloc_bytes.into()));
            let mut cursor = Cursor::before(ctx, self.func, self.site);
            cursor.copy(Intrinsic::Memcpy, (slot.into(), align), (source, Align::ONE), bytes.into());
            self.args[arg.index()] = slot.into();
            self.keeps_tail = false;
        }
    }

    /// Copies each block after one of its predecessors, and so after all its dominators.
    fn copy_blocks(&mut self) {
        let (ctx, callee) = (self.ctx, self.callee);
        let mut pending = Vec::new();
        self.reach(callee.entry(), &mut pending);
        while let Some(block) = pending.pop() {
            let (end, terminator) =
                (Position::End(self.blocks[block].expect("it was reached")), callee.terminator(block));
            for inst in callee.insts(block).take_while(|&inst| inst != terminator) {
                let folded = fold_with(ctx, self.func, (callee, inst), |operand| self.get(operand));
                self.values[inst.index()] = Some(folded.unwrap_or_else(|| self.copy(inst, end).into()));
            }
            let tested = tested_value(callee, block).map(|tested| self.get(tested));
            if let Some(target) = tested.and_then(|tested| taken_target(ctx, callee, terminator, tested)) {
                self.reach(target, &mut pending);
                let jump = self.func.create_inst(Op::Br, Type::VOID, &[self.get(target.into())]);
                self.func.insert(jump, end);
                self.copied.push((terminator, jump));
            } else {
                callee.successors(block).rev().for_each(|target| self.reach(target, &mut pending));
                self.values[terminator.index()] = Some(self.copy(terminator, end).into());
            }
        }
    }

    fn reach(&mut self, block: Block, pending: &mut Vec<Block>) {
        if self.blocks[block].is_none() {
            let copy = self.func.create_block();
            self.name(copy.into(), block.into());
            self.blocks[block] = Some(copy);
            pending.push(block);
        }
    }

    fn name(&mut self, copy: Value, original: Value) {
        let name = self.callee.name(original);
        if !name.is_empty() {
            self.func.set_name(copy, name);
        }
    }

    fn copy(&mut self, inst: Inst, mut position: Position) -> Inst {
        let (ctx, callee, op) = (self.ctx, self.callee, self.callee.op(inst));
        let operands = if op == Op::Phi { &[] } else { callee.operands(inst) };
        let operands: SmallVec<[Value; 8]> = operands.iter().map(|&operand| self.get(operand)).collect();
        let copy = self.func.create_inst(op, callee.inst_type(inst), &operands);
        self.func.set_flags(copy, callee.flags(inst));
        self.func.set_attachments(copy, callee.attachments(inst));
        self.name(copy.into(), inst.into());
        match op {
            Op::Alloca { .. } if !is_static_slot(callee, inst) => self.grows_stack = true,
            Op::Alloca { .. } => {
                position = self.func.start_of(self.func.entry());
                if !callee.users(inst).any(|user| callee.intrinsic(ctx, user) == Some(Intrinsic::LifetimeStart)) {
                    self.unmarked_slots.push(copy);
                }
            }
            Op::Call(sig) if matches!(ctx.call_sig(sig).tail, Some(TailKind::Tail | TailKind::MustTail)) => {
                self.func.edit_call(ctx, copy, |sig| sig.tail = self.keeps_tail.then_some(TailKind::Tail));
            }
            _ => {}
        }
        self.func.insert(copy, position);
        self.copied.push((inst, copy));
        copy
    }

    /// Gives the phis their values for the edges that were copied.
    fn fill_phis(&mut self) {
        let (callee, mut merges) = (self.callee, Vec::new());
        for place in 0..self.copied.len() {
            let (phi, copy) = self.copied[place];
            if matches!(callee.op(phi), Op::Phi) {
                merges.push(self.func.block_of(copy));
                for (value, source) in callee.incoming(phi) {
                    if let Some(source) = self.blocks[source] {
                        self.func.add_incoming(copy, self.get(value), source);
                    }
                }
            }
        }
        prune_phis(self.func, &mut merges);
    }

    fn translate_metadata(&mut self, scopes: &Scopes) {
        let (ctx, callee) = (self.ctx, self.callee);
        // A call in a function with debug information needs a location, if its callee has some too.
        let call = self
            .func
            .location(self.site)
            .or_else(|| Some(ctx.intern_md_location(0, 0, subprogram(ctx, self.func)?, None)));
        let mut locations =
            call.filter(|_| subprogram(ctx, callee).is_some()).map(|call| InlinedLocations::new(ctx, call));
        let mut fresh = FreshMetadata::of_function();
        let mut loops: Vec<(Md, Md)> = Vec::new();
        for &(inst, copy) in &self.copied {
            let own = callee.location(inst).zip(locations.as_mut()).map(|(own, it)| it.translate(ctx, own));
            let needs_one = locations.is_none() || callee.op(inst).call_sig().is_some();
            let is_slot = matches!(callee.op(inst), Op::Alloca { .. });
            self.func.set_location(copy, own.or(call.filter(|_| needs_one && !is_slot)));
            fresh.apply(ctx, self.func, copy);
            scopes.apply(ctx, self.func, inst, copy);
            if let Some(id) = self.func.metadata(ctx, copy, MdKind::LOOP) {
                let known = loops.iter().rev().take(8).find(|entry| entry.0 == id).map(|entry| entry.1);
                let new = known.unwrap_or_else(|| translate_loop(ctx, id, locations.as_mut()));
                loops.push((id, new));
                self.func.set_metadata(ctx, copy, MdKind::LOOP, Some(new));
            }
        }
        if fresh.has_scopes() {
            scopes::declare_missing(ctx, self.func, self.site, self.copied.iter().map(|pair| pair.1), scopes);
        }
        let Some(mut locations) = locations.filter(|_| callee.has_records()) else { return };
        let mut is_in_place = SecondaryMap::<Inst, Option<Inst>>::new();
        for &(inst, copy) in self.copied.iter().filter(|pair| !matches!(callee.op(pair.0), Op::Alloca { .. })) {
            is_in_place[inst] = Some(copy);
        }
        // The records of an instruction that was folded go to the next that was not.
        let mut waiting = Vec::new();
        for inst in callee.blocks().filter(|&block| self.blocks[block].is_some()).flat_map(|block| callee.insts(block))
        {
            for mut record in callee.records(inst).cloned() {
                record.map_values(|value| {
                    self.find(value).unwrap_or_else(|| ctx.poison(callee.type_of(ctx, value)).into())
                });
                locations.translate_record(ctx, &mut record);
                fresh.apply_to_record(ctx, &mut record);
                waiting.push(record);
            }
            if let Some(copy) = is_in_place[inst].filter(|_| !waiting.is_empty()) {
                self.func.records_mut(copy).extend(waiting.drain(..));
            }
        }
    }
}

fn subprogram(ctx: &Context, func: &Function) -> Option<Md> {
    ctx.attachments(ctx.global(func.global()).metadata).iter().find(|entry| entry.0 == MdKind::DBG).map(|entry| entry.1)
}

/// A new `!llvm.loop` with the hints of `id`, and with its source range moved into the caller.
fn translate_loop(ctx: &Context, id: Md, mut locations: Option<&mut InlinedLocations>) -> Md {
    let translate = |operand: Md| match ctx.md_node_kind(operand) {
        Some(NodeKind::Location) => locations.as_mut().map(|locations| locations.translate(ctx, operand)),
        _ => Some(operand),
    };
    let operands = ctx.md_tuple(id).into_iter().flatten().skip(1).flatten();
    ctx.new_md_self_tuple(&operands.filter_map(translate).map(Some).collect::<Vec<_>>())
}
