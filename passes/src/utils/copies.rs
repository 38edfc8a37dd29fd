//! Copying instructions and blocks within a function, and the metadata that each copy must have for itself.

use memopt_ir::ssa::SsaUpdater;
use memopt_ir::{
    AttrKind, Block, ConstKind, Context, DebugRecord, Function, Inst, Intrinsic, Md, MdKind, Op, Position, Type, Use,
    Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Whether `inst` may stand in two places. Tokens cannot pass through phis, and a convergent call must not come to
/// depend on more conditions.
pub(crate) fn can_copy(ctx: &Context, func: &Function, inst: Inst) -> bool {
    match func.op(inst) {
        Op::Call(_) | Op::Invoke(_) => {
            let call = func.as_call(ctx, inst).expect("it is a call");
            let is_pinned = call.has(AttrKind::NoDuplicate) || call.has(AttrKind::Convergent) || call.returns_twice();
            let is_assembly = matches!(ctx.const_kind(call.callee), Some(ConstKind::InlineAsm(_)));
            func.inst_type(inst) != Type::TOKEN && !is_assembly && !is_pinned
        }
        Op::Alloca { .. } | Op::IndirectBr | Op::CallBr(_) => false,
        Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchRet | Op::CleanupRet => false,
        _ => func.inst_type(inst) != Type::TOKEN,
    }
}

/// About how many machine instructions `inst` becomes.
pub(crate) fn size_of(ctx: &Context, func: &Function, inst: Inst) -> usize {
    use Intrinsic::{
        Assume, Expect, IsConstant, LifetimeEnd, LifetimeStart, NoAliasScopeDecl, ObjectSize, PseudoProbe,
    };
    use memopt_ir::CastOp::{BitCast, IntToPtr, PtrToInt, Trunc};
    match func.op(inst) {
        Op::Phi | Op::Br | Op::Freeze | Op::Unreachable | Op::ExtractValue(_) => 0,
        Op::Cast(BitCast | IntToPtr | PtrToInt | Trunc) => 0,
        Op::Gep(_) => usize::from(!func.operands(inst)[1..].iter().all(|index| index.is_const())),
        Op::Switch => func.operands(inst).len().min(12) - 1,
        Op::Call(_) | Op::Invoke(_) => match func.intrinsic(ctx, inst) {
            Some(Assume | Expect | IsConstant | ObjectSize) => 0,
            Some(LifetimeStart | LifetimeEnd | NoAliasScopeDecl | PseudoProbe) => 0,
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset) => 4,
            _ if is_intrinsic_call(ctx, func, inst) => 1,
            _ => func.operands(inst).len() + 1,
        },
        _ => 1,
    }
}

/// Whether `inst` calls any of LLVM's intrinsics, known to passes or not.
pub(crate) fn is_intrinsic_call(ctx: &Context, func: &Function, inst: Inst) -> bool {
    ctx.as_global(func.operand(inst, 0)).is_some_and(|callee| ctx.symbol(ctx.global(callee).name).starts_with(b"llvm."))
}

/// The list of scopes that `inst` declares, if it is an `llvm.experimental.noalias.scope.decl`.
pub(crate) fn declared_scopes(ctx: &Context, func: &Function, inst: Inst) -> Option<Md> {
    if func.intrinsic(ctx, inst) != Some(Intrinsic::NoAliasScopeDecl) {
        return None;
    }
    let &ConstKind::Metadata(list) = ctx.const_kind(func.operand(inst, 1))? else { return None };
    Some(list)
}

/// The alias scopes and assignment identifiers of one copy of some code.
///
/// A scope tells apart the accesses of one run of the code. If two copies shared it, it would wrongly tell the accesses
/// of one run from those of the other.
#[derive(Default)]
pub(crate) struct FreshMetadata {
    /// Whether every scope is renewed, and not only those given to [`FreshMetadata::renew`].
    renews_all: bool,
    nodes: FxHashMap<Md, Md>,
}

impl FreshMetadata {
    /// For a copy of a whole function.
    pub(crate) fn of_function() -> Self {
        Self { renews_all: true, ..Self::default() }
    }

    /// Whether the copy may have been given a scope of its own.
    pub(crate) fn has_scopes(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// Has the copy use new scopes for those of `list`.
    pub(crate) fn renew(&mut self, ctx: &Context, list: Md) {
        for scope in ctx.md_tuple(list).into_iter().flatten().flatten() {
            let Some(domain) = ctx.md_tuple(scope).and_then(|mut operands| operands.nth(1)?) else { continue };
            // Scopes of one domain are read together, so a copy of a function has its own domains too.
            let domain = match self.renews_all {
                true => *self.nodes.entry(domain).or_insert_with(|| ctx.new_md_self_tuple(&[])),
                false => domain,
            };
            self.nodes.entry(scope).or_insert_with(|| ctx.new_md_self_tuple(&[Some(domain)]));
        }
    }

    fn scopes(&mut self, ctx: &Context, list: Md) -> Md {
        if let Some(&known) = self.nodes.get(&list) {
            return known;
        }
        if self.renews_all {
            self.renew(ctx, list);
        }
        let members = ctx.md_tuple(list).into_iter().flatten();
        let members: SmallVec<[Option<Md>; 8]> =
            members.map(|scope| scope.map(|scope| self.nodes.get(&scope).copied().unwrap_or(scope))).collect();
        *self.nodes.entry(list).or_insert(ctx.intern_md_tuple(&members))
    }

    fn assignment(&mut self, ctx: &Context, id: Md) -> Md {
        *self.nodes.entry(id).or_insert_with(|| ctx.new_md_assign_id())
    }

    /// Gives the copy `inst` its own metadata.
    pub(crate) fn apply(&mut self, ctx: &Context, func: &mut Function, inst: Inst) {
        if !self.renews_all && self.nodes.is_empty() {
            return;
        }
        for &(kind, node) in ctx.attachments(func.attachments(inst)) {
            match kind {
                MdKind::ALIAS_SCOPE | MdKind::NOALIAS => {
                    func.set_metadata(ctx, inst, kind, Some(self.scopes(ctx, node)))
                }
                MdKind::DI_ASSIGN_ID if self.renews_all => {
                    func.set_metadata(ctx, inst, kind, Some(self.assignment(ctx, node)));
                }
                _ => {}
            }
        }
        if let Some(list) = declared_scopes(ctx, func, inst) {
            func.set_operand(
                inst,
                1,
                ctx.intern_const(Type::METADATA, ConstKind::Metadata(self.scopes(ctx, list))).into(),
            );
        }
    }

    /// Links a copied record to the copies of its stores.
    pub(crate) fn apply_to_record(&mut self, ctx: &Context, record: &mut DebugRecord) {
        if let DebugRecord::Assign { id, .. } = record {
            *id = self.assignment(ctx, *id);
        }
    }
}

/// What stands for each value and block in one copy of some code. Anything else stands for itself.
#[derive(Default)]
pub(crate) struct Copies {
    values: FxHashMap<Value, Value>,
    metadata: FreshMetadata,
}

impl Copies {
    pub(crate) fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub(crate) fn block(&self, block: Block) -> Block {
        self.get(block.into()).as_block().expect("a block's copy is a block")
    }

    pub(crate) fn set(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        self.values.insert(original.into(), copy.into());
    }

    /// The copy of the start of `block` as it is entered from `source`: each phi stands for its value on that edge.
    pub(crate) fn entering(func: &Function, block: Block, source: Block) -> Self {
        let mut copies = Self::default();
        for phi in func.phis(block) {
            copies.set(phi, func.incoming_from(phi, source).expect("a phi has a value for each edge"));
        }
        copies
    }

    /// Copies `inst` and its debug records to `position`. Its operands have been copied already.
    pub(crate) fn copy_inst(&mut self, func: &mut Function, inst: Inst, position: Position) -> Inst {
        let copy = func.clone_inst(inst);
        func.insert(copy, position);
        self.finish_inst(func, inst, copy);
        self.set(inst, copy);
        copy
    }

    /// Likewise, unless the copy would fold to a value that is there already.
    pub(crate) fn copy_or_fold(&mut self, ctx: &Context, func: &mut Function, inst: Inst, position: Position) {
        match super::constants::fold_with(ctx, func, (func, inst), |operand| self.get(operand)) {
            Some(value) => self.set(inst, value),
            None => _ = self.copy_inst(func, inst, position),
        }
    }

    fn finish_inst(&self, func: &mut Function, inst: Inst, copy: Inst) {
        for position in 0..func.operands(copy).len() {
            if let Some(&operand) = self.values.get(&func.operand(copy, position)) {
                func.set_operand(copy, position, operand);
            }
        }
        if func.has_records() && func.records(inst).next().is_some() {
            let mut records: Vec<DebugRecord> = func.records(inst).cloned().collect();
            records.iter_mut().for_each(|record| record.map_values(|value| self.get(func.resolve(value))));
            func.records_mut(copy).extend(records);
        }
    }

    /// Copies `blocks` to after `previous`, but for the phis that already have a value. The phis of the blocks that they
    /// lead to are left to the caller.
    pub(crate) fn copy_blocks(&mut self, ctx: &Context, func: &mut Function, blocks: &[Block], mut previous: Block) {
        let mut pairs = Vec::new();
        for &block in blocks {
            let new = func.create_block();
            func.place_block_after(new, Some(std::mem::replace(&mut previous, new)));
            if !func.name(block).is_empty() {
                func.derive_name(new, block, "");
            }
            self.set(block, new);
            for inst in func.insts(block).collect::<Vec<_>>() {
                if !self.values.contains_key(&inst.into()) {
                    let copy = func.clone_inst(inst);
                    func.insert(copy, Position::End(new));
                    self.set(inst, copy);
                    declared_scopes(ctx, func, inst).into_iter().for_each(|list| self.metadata.renew(ctx, list));
                    pairs.push((inst, copy));
                }
            }
        }
        for (inst, copy) in pairs {
            self.finish_inst(func, inst, copy);
            self.metadata.apply(ctx, func, copy);
        }
    }

    /// Gives the phis of `target` a value for a new edge from `copy`, which is a copy of their source `original`.
    pub(crate) fn add_edge(&self, func: &mut Function, target: Block, original: Block, copy: Block) {
        for phi in func.phis(target).collect::<SmallVec<[Inst; 8]>>() {
            let value = func.incoming_from(phi, original).expect("a phi has a value for each edge");
            func.add_incoming(phi, self.get(value), copy);
        }
    }

    /// Makes each use outside `block` of one of its values take that or its copy in `copy`, whichever ran last.
    pub(crate) fn repair_uses(&self, ctx: &Context, func: &mut Function, block: Block, copy: Block) {
        // A phi's copy can be a value from the previous time round, so all uses are found before any phi is added.
        let outside = |inst: Inst| {
            let uses = func.uses(inst).filter(|&slot| func.use_block(slot) != block);
            let uses: SmallVec<[(Inst, usize); 4]> =
                uses.map(|slot: Use| (func.user(slot), func.use_position(slot))).collect();
            (!uses.is_empty()).then_some((inst, uses))
        };
        for (inst, uses) in func.insts(block).filter_map(outside).collect::<Vec<_>>() {
            let mut updater = SsaUpdater::new(func.inst_type(inst));
            updater.define(block, inst.into());
            updater.define(copy, self.get(inst.into()));
            for (user, position) in uses {
                let value = match func.operands(user).get(position + 1).and_then(|source| source.as_block()) {
                    Some(source) if matches!(func.op(user), Op::Phi) => updater.value_at_end(ctx, func, source),
                    _ => updater.value_at_start(ctx, func, func.block_of(user)),
                };
                func.set_operand(user, position, value);
            }
        }
    }
}

/// Makes each use outside `blocks` and their `copies`, of a value of `blocks`, take the version that ran last.
pub(crate) fn repair_uses_after_loop(ctx: &Context, func: &mut Function, blocks: &[Block], copies: &[Copies]) {
    let versions = |block: Block| copies.iter().map(move |copy| copy.block(block)).chain([block]);
    let inside: rustc_hash::FxHashSet<Block> = blocks.iter().flat_map(|&block| versions(block)).collect();
    for inst in blocks.iter().flat_map(|&block| func.insts(block)).collect::<Vec<_>>() {
        let outside = func.uses(inst).filter(|&slot| !inside.contains(&func.use_block(slot)));
        let uses: SmallVec<[_; 4]> =
            outside.map(|slot| (func.user(slot), func.use_position(slot), func.use_block(slot))).collect();
        if uses.is_empty() {
            continue;
        }
        let (mut updater, block) = (SsaUpdater::new(func.inst_type(inst)), func.block_of(inst));
        updater.define(block, inst.into());
        copies.iter().for_each(|copy| updater.define(copy.block(block), copy.get(inst.into())));
        for (user, position, at) in uses {
            let value = updater.value_at_end(ctx, func, at);
            func.set_operand(user, position, value);
        }
    }
}
