//! Lists what bodies mention that the module's tables must hold, so that many bodies can be walked at once.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use crate::{
    Attachments, CallSig, Const, ConstKind, Context, DebugLocation, DebugRecord, Function, Inst, Md, Op, SyncScope,
    Type, Value,
};

#[derive(Clone, Copy)]
pub(super) enum Mention {
    Type(Type),
    Const(Const),
    /// A constant that has a `blockaddress` in it. Every use of one is listed.
    BlockAddresses(Const),
    Md(Md),
    Call(CallSig),
    Attachments(Attachments),
    Scope(SyncScope),
    /// Metadata as the operand of an instruction other than a call.
    MisplacedMetadata(Op),
}

/// One thread's survey. It leaves out much that this thread has listed before, which comes earlier in the module.
#[derive(Default)]
pub(super) struct Survey {
    mentions: Vec<Mention>,
    types: EntitySet<Type>,
    constants: EntitySet<Const>,
    sigs: EntitySet<CallSig>,
    attachments: EntitySet<Attachments>,
    nodes: EntitySet<Md>,
    holds_block_address: SecondaryMap<Const, Option<bool>>,
}

/// Adds `key` to `set`. Most keys are there already, and looking is much cheaper than inserting.
#[inline]
pub(super) fn is_new<K: EntityRef>(set: &mut EntitySet<K>, key: K) -> bool {
    !set.contains(key) && set.insert(key)
}

impl Survey {
    pub fn function(&mut self, ctx: &Context, func: &Function) -> Vec<Mention> {
        for inst in func.all_insts() {
            self.instruction(ctx, func, inst);
            // A location is written with its instruction, and only its operands need numbers.
            if let Some(location) = func.location(inst).and_then(|location| ctx.md_node(location)) {
                location.operands().for_each(|operand| self.node(operand));
            }
            if func.has_records() {
                func.records(inst).for_each(|record| self.record(ctx, func, record));
            }
        }
        std::mem::take(&mut self.mentions)
    }

    #[inline]
    fn instruction(&mut self, ctx: &Context, func: &Function, inst: Inst) {
        let (op, operands) = (func.op(inst), func.operands(inst));
        self.ty(func.inst_type(inst));
        operands.iter().for_each(|&operand| self.value(ctx, operand));
        match op {
            Op::Gep(ty) | Op::Alloca { ty, .. } => self.ty(ty),
            Op::Call(sig) | Op::Invoke(sig) | Op::CallBr(sig) if is_new(&mut self.sigs, sig) => {
                self.mentions.push(Mention::Call(sig))
            }
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                self.scope(access.scope)
            }
            Op::Fence(_, scope) => self.scope(scope),
            Op::CatchPad | Op::CleanupPad | Op::Phi
                if operands.iter().any(|&operand| func.type_of(ctx, operand) == Type::METADATA) =>
            {
                self.mentions.push(Mention::MisplacedMetadata(op))
            }
            _ => {}
        }
        if is_new(&mut self.attachments, func.attachments(inst)) {
            self.mentions.push(Mention::Attachments(func.attachments(inst)));
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        if is_new(&mut self.types, ty) {
            self.mentions.push(Mention::Type(ty));
        }
    }

    #[inline]
    fn scope(&mut self, scope: SyncScope) {
        if scope != SyncScope::SYSTEM {
            self.mentions.push(Mention::Scope(scope));
        }
    }

    #[inline]
    fn node(&mut self, md: Md) {
        if md.node_index().is_none() || is_new(&mut self.nodes, md) {
            self.mentions.push(Mention::Md(md));
        }
    }

    #[inline]
    fn value(&mut self, ctx: &Context, value: Value) {
        let Some(constant) = value.as_const() else { return };
        if is_new(&mut self.constants, constant) {
            self.mentions.push(Mention::Const(constant));
        }
        if self.holds_block_address[constant].unwrap_or_else(|| self.find_block_address(ctx, constant)) {
            self.mentions.push(Mention::BlockAddresses(constant));
        }
    }

    fn find_block_address(&mut self, ctx: &Context, constant: Const) -> bool {
        if let Some(known) = self.holds_block_address[constant] {
            return known;
        }
        let kind = &ctx.constant(constant).kind;
        let found = matches!(kind, ConstKind::BlockAddress(..))
            || kind.operands().iter().any(|&operand| self.find_block_address(ctx, operand));
        *self.holds_block_address[constant].insert(found)
    }

    fn record(&mut self, ctx: &Context, func: &Function, record: &DebugRecord) {
        match record {
            DebugRecord::Label { label, at } => [*label, *at].into_iter().for_each(|node| self.node(node)),
            DebugRecord::Value { variable, expression, at, .. }
            | DebugRecord::Declare { variable, expression, at, .. }
            | DebugRecord::DeclareValue { variable, expression, at, .. } => {
                [*variable, *expression, *at].into_iter().for_each(|node| self.node(node))
            }
            DebugRecord::Assign { variable, expression, id, address_expression, at, .. } => {
                [*variable, *expression, *id, *address_expression, *at].into_iter().for_each(|node| self.node(node))
            }
        }
        for location in locations(record) {
            if let DebugLocation::Node(node) = *location {
                self.node(node);
            }
            debug_values(ctx, func, location).for_each(|value| self.value(ctx, value));
        }
    }
}

/// The location of a debug record, and then its address.
#[inline]
pub(super) fn locations(record: &DebugRecord) -> impl Iterator<Item = &DebugLocation> {
    let locations = match record {
        DebugRecord::Value { location, .. }
        | DebugRecord::Declare { location, .. }
        | DebugRecord::DeclareValue { location, .. } => [Some(location), None],
        DebugRecord::Assign { location, address, .. } => [Some(location), Some(address)],
        DebugRecord::Label { .. } => [None, None],
    };
    locations.into_iter().flatten()
}

/// The values that `location` is written with. A record follows its values' replacements, and one that is gone is poison.
#[inline]
pub(super) fn debug_values(ctx: &Context, func: &Function, location: &DebugLocation) -> impl Iterator<Item = Value> {
    let named = match location {
        DebugLocation::Value(value) => std::slice::from_ref(value),
        DebugLocation::List(values) => values,
        DebugLocation::Node(_) => &[],
    };
    named.iter().map(|&value| match func.resolve(value) {
        value if value.as_inst().is_none_or(|inst| func.is_live(inst)) => value,
        erased => ctx.poison(func.type_of(ctx, erased)).into(),
    })
}
