//! The numbers that the module's text gives to metadata, attribute groups, and unnamed types and globals.
//!
//! Each is numbered, and named types are listed, in the order LLVM first meets them: globals, named metadata, and
//! then each function. Bodies are surveyed in parallel, and what they mention is then numbered in their order.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::support::parallel::{batches, map_with};
use crate::{
    Attachments, Attr, AttrList, AttrSet, Const, ConstKind, Context, DebugLocation, DebugRecord, Function, Global,
    GlobalKind, Md, NodeKind, Op, Symbol, Type, TypeKind,
};

/// Something that may need a number, or may lead to something that does.
#[derive(Clone, Copy)]
enum Mention {
    Type(Type),
    Const(Const),
    Md(Md),
    CallAttrs(AttrList),
}

/// A set of indices that grows as needed.
#[derive(Default)]
struct Seen(FixedBitSet);

impl Seen {
    /// True the first time.
    #[inline]
    fn insert(&mut self, entity: impl EntityRef) -> bool {
        if entity.index() >= self.0.len() {
            self.0.grow(2 * entity.index() + 512);
        }
        !self.0.put(entity.index())
    }
}

/// Lists what bodies mention. It leaves out much that this thread has listed before, which comes earlier in the module.
#[derive(Default)]
struct Survey {
    mentions: Vec<Mention>,
    types: Seen,
    constants: Seen,
    sigs: Seen,
    attachments: Seen,
    nodes: Seen,
}

impl Survey {
    #[inline]
    fn ty(&mut self, ty: Type) {
        if ty > Type::DOUBLE && self.types.insert(ty) {
            self.mentions.push(Mention::Type(ty));
        }
    }

    #[inline]
    fn value(&mut self, value: crate::Value) {
        if let Some(constant) = value.as_const().filter(|&constant| self.constants.insert(constant)) {
            self.mentions.push(Mention::Const(constant));
        }
    }

    #[inline]
    fn node(&mut self, md: Md) {
        if md.node_index().is_none() || self.nodes.insert(md) {
            self.mentions.push(Mention::Md(md));
        }
    }

    fn nodes<const N: usize>(&mut self, nodes: [Md; N]) {
        nodes.into_iter().for_each(|md| self.node(md));
    }

    fn function(&mut self, ctx: &Context, func: &Function) {
        for inst in func.all_insts() {
            if func.has_records() {
                func.records(inst).for_each(|record| self.record(record));
            }
            self.ty(func.inst_type(inst));
            func.operands(inst).iter().for_each(|&operand| self.value(operand));
            match func.op(inst) {
                Op::Gep(ty) | Op::Alloca { ty, .. } => self.ty(ty),
                Op::Call(sig) | Op::Invoke(sig) | Op::CallBr(sig) if self.sigs.insert(sig) => {
                    // A variadic call spells out its type, in which a struct may appear that no operand has.
                    self.ty(ctx.call_sig(sig).signature);
                    self.mentions.push(Mention::CallAttrs(ctx.call_sig(sig).attrs));
                }
                _ => {}
            }
            func.location(inst).into_iter().for_each(|location| self.node(location));
            let attachments = func.attachments(inst);
            if attachments != Attachments::EMPTY && self.attachments.insert(attachments) {
                ctx.attachments_in_order(attachments).iter().for_each(|entry| self.node(entry.1));
            }
        }
    }

    fn record(&mut self, record: &DebugRecord) {
        match record {
            DebugRecord::Label { label, at } => self.nodes([*label, *at]),
            DebugRecord::Value { location, variable, expression, at }
            | DebugRecord::Declare { location, variable, expression, at }
            | DebugRecord::DeclareValue { location, variable, expression, at } => {
                self.location(location);
                self.nodes([*variable, *expression, *at]);
            }
            DebugRecord::Assign { location, variable, expression, id, address, address_expression, at } => {
                self.location(location);
                self.nodes([*variable, *expression, *id]);
                self.location(address);
                self.nodes([*address_expression, *at]);
            }
        }
    }

    fn location(&mut self, location: &DebugLocation) {
        match location {
            DebugLocation::Value(value) => self.value(*value),
            DebugLocation::List(values) => values.iter().for_each(|&value| self.value(value)),
            DebugLocation::Node(node) => self.node(*node),
        }
    }
}

#[derive(Default)]
pub(super) struct Numbering {
    /// The numbered nodes, in order.
    pub nodes: Vec<Md>,
    /// One more than each node's number, by its index; 0 if it has none.
    node_numbers: Vec<u32>,
    pub attr_groups: IndexSet<AttrSet, FxBuildHasher>,
    pub named_types: Vec<Type>,
    pub numbered_types: IndexSet<Type, FxBuildHasher>,
    pub numbered_globals: IndexSet<Global, FxBuildHasher>,
    /// The text of each block that a `blockaddress` names.
    pub block_labels: FxHashMap<(Global, Symbol), Vec<u8>>,
    seen_types: Seen,
    seen_constants: Seen,
    stack: Vec<Md>,
}

impl Numbering {
    /// Numbers the module's globals and these bodies.
    pub fn new(ctx: &Context, globals: &[Global], bodies: &[&Function]) -> Self {
        let batches = batches(bodies, super::BATCH_INSTS, |func| func.inst_capacity());
        let surveys = map_with(&batches, Survey::default, |survey, _, batch| {
            let mentions_of = |func: &&Function| {
                survey.function(ctx, func);
                (func.global(), std::mem::take(&mut survey.mentions))
            };
            batch.iter().map(mentions_of).collect::<Vec<_>>()
        });
        let mut mentions: FxHashMap<Global, Vec<Mention>> = surveys.into_iter().flatten().collect();

        let mut numbering = Self { node_numbers: vec![0; ctx.md_node_count()], ..Self::default() };
        let (others, functions) =
            globals.split_at(globals.partition_point(|&global| ctx.global(global).function().is_none()));
        for &global in others {
            numbering.global(ctx, global);
        }
        for &node in ctx.metadata.named.values().flatten() {
            numbering.md(ctx, node);
        }
        for decl in functions.iter().filter_map(|&global| ctx.global(global).function()) {
            numbering.attr_group(ctx.attr_list(decl.attrs).function);
        }
        for &global in functions {
            numbering.global(ctx, global);
            for mention in mentions.remove(&global).unwrap_or_default() {
                match mention {
                    Mention::Type(ty) => numbering.ty(ctx, ty),
                    Mention::Const(constant) => numbering.constant(ctx, constant),
                    Mention::Md(md) => numbering.md(ctx, md),
                    Mention::CallAttrs(list) => numbering.attr_list(ctx, list),
                }
            }
        }
        numbering
    }

    /// The number of `md`, if it has one.
    #[inline]
    #[doc(hidden)]
    pub fn node_number(&self, md: Md) -> Option<u32> {
        self.node_numbers.get(md.node_index()?)?.checked_sub(1)
    }

    fn global(&mut self, ctx: &Context, global: Global) {
        let data = ctx.global(global);
        if data.name == Symbol::EMPTY {
            self.numbered_globals.insert(global);
        }
        self.ty(ctx, data.value_type);
        let constants = match &data.kind {
            GlobalKind::Variable(variable) => {
                self.attr_group(variable.attrs);
                [variable.initializer, None, None]
            }
            GlobalKind::Function(decl) => {
                self.attr_list(ctx, decl.attrs);
                [decl.personality, decl.prefix, decl.prologue]
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
        };
        constants.into_iter().flatten().for_each(|constant| self.constant(ctx, constant));
        ctx.attachments_in_order(data.metadata).iter().for_each(|entry| self.md(ctx, entry.1));
    }

    fn attr_group(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.attr_groups.insert(set);
        }
    }

    fn attr_list(&mut self, ctx: &Context, list: AttrList) {
        let list = ctx.attr_list(list);
        self.attr_group(list.function);
        for attr in [list.function, list.result].iter().chain(&list.params).flat_map(|&set| ctx.attrs(set).attrs()) {
            if let Attr::Type(_, ty) = *attr {
                self.ty(ctx, ty);
            }
        }
    }

    fn ty(&mut self, ctx: &Context, ty: Type) {
        if !self.seen_types.insert(ty) {
            return;
        }
        let mut stack = vec![ty];
        while let Some(ty) = stack.pop() {
            match ctx.type_kind(ty) {
                TypeKind::Named { numbered: true, .. } => _ = self.numbered_types.insert(ty),
                TypeKind::Named { .. } => self.named_types.push(ty),
                _ => {}
            }
            stack.extend(ctx.subtypes(ty).rev().filter(|&subtype| self.seen_types.insert(subtype)));
        }
    }

    /// The recursion is as deep as the constant's text, which the parser bounds.
    fn constant(&mut self, ctx: &Context, constant: Const) {
        if !self.seen_constants.insert(constant) {
            return;
        }
        let data = ctx.constant(constant);
        self.ty(ctx, data.ty);
        match &data.kind {
            ConstKind::Metadata(md) => self.md(ctx, *md),
            ConstKind::Expr(expr) if let Op::Gep(ty) = expr.op => self.ty(ctx, ty),
            _ => {}
        }
        data.kind.operands().iter().for_each(|&operand| self.constant(ctx, operand));
    }

    /// Numbers `root` and what it reaches, in preorder. Expressions are printed in place, and get no number.
    #[inline]
    fn md(&mut self, ctx: &Context, root: Md) {
        if self.node_number(root).is_some() {
            return;
        }
        let mut stack = std::mem::take(&mut self.stack);
        stack.push(root);
        while let Some(md) = stack.pop() {
            if let Some(constant) = ctx.md_const(md) {
                self.constant(ctx, constant);
            } else if let Some(index) = md.node_index().filter(|&index| self.node_numbers[index] == 0)
                && let Some(node) = ctx.md_node(md).filter(|node| node.kind != NodeKind::Expression)
            {
                self.nodes.push(md);
                self.node_numbers[index] = self.nodes.len() as u32;
                node.operands().rev().filter(|&md| self.node_number(md).is_none()).for_each(|md| stack.push(md));
            }
        }
        self.stack = stack;
    }
}
