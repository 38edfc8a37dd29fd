//! The numbers of the module's types, attributes, values and metadata.
//!
//! Each is numbered when it is first met, in a walk over the globals and then over what each body mentions. The order
//! so never depends on the context's own indices, which depend on thread timing.

use std::io;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::survey::{Mention, Survey, is_new};
use super::{BATCH_INSTS, attributes, constants, metadata, unsupported};
use crate::support::parallel::{batches, map_with};
use crate::{
    Attachments, Attr, AttrList, AttrListData, AttrSet, CallSig, Const, ConstKind, Context, Function, Global,
    GlobalKind, Md, MdKind, Op, Symbol, SyncScope, Type,
};

pub(super) type OrderedSet<T> = IndexSet<T, FxBuildHasher>;

/// Entities, numbered from 0 in the order they were added.
#[derive(Clone)]
pub(super) struct Table<K: EntityRef> {
    order: Vec<K>,
    /// One more than each number; 0 for an entity that has none.
    numbers: SecondaryMap<K, u32>,
}

impl<K: EntityRef> Default for Table<K> {
    fn default() -> Self {
        Self { order: Vec::new(), numbers: SecondaryMap::new() }
    }
}

impl<K: EntityRef> Table<K> {
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.numbers[key] != 0
    }

    /// Adds an entity that the table does not have.
    #[inline]
    pub fn push(&mut self, key: K) {
        self.order.push(key);
        self.numbers[key] = self.order.len() as u32;
    }

    #[inline]
    pub fn number(&self, key: K) -> u64 {
        self.numbers[key].checked_sub(1).expect("all that is written has been numbered").into()
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn in_order(&self) -> &[K] {
        &self.order
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.order.drain(count..).for_each(|key| self.numbers[key] = 0);
    }

    /// Sorts those from `first` on, and numbers them again from `first_number`.
    pub fn renumber_from(&mut self, first: usize, first_number: usize, sort_key: impl Fn(K) -> u64) {
        self.order[first..].sort_by_key(|&key| sort_key(key));
        self.order[first..].iter().zip(first_number as u32..).for_each(|(&key, number)| self.numbers[key] = number + 1);
    }
}

/// The place of something that is known to be in `set`.
pub(super) fn place<T: std::hash::Hash + Eq>(set: &OrderedSet<T>, item: T) -> u64 {
    set.get_index_of(&item).expect("all that is written has been numbered") as u64
}

#[derive(Default)]
pub(super) struct Numbering {
    pub types: Table<Type>,
    /// The empty list is not among them.
    pub attr_lists: Table<AttrList>,
    /// Each is a slot and its attributes.
    pub attr_groups: OrderedSet<(u64, AttrSet)>,
    /// The globals' addresses, and then the constants that globals and metadata use.
    pub values: Table<Const>,
    /// Metadata is numbered in the order of these three.
    pub md_strings: OrderedSet<Md>,
    pub md_constants: OrderedSet<Md>,
    /// The `distinct` nodes, and then the others, each after its operands: the order that LLVM reads fastest.
    pub nodes: Table<Md>,
    pub md_kinds: OrderedSet<MdKind>,
    pub bundle_tags: OrderedSet<Symbol>,
    pub sync_scopes: OrderedSet<SyncScope>,
    /// The place in its function of each block that a `blockaddress` names.
    pub block_numbers: FxHashMap<(Global, Symbol), u64>,
    /// For each function, the others whose instructions take the address of one of its blocks.
    pub address_users: FxHashMap<Global, OrderedSet<Global>>,
}

impl Numbering {
    pub fn new(ctx: &Context, globals: &[Global], bodies: &[&Function]) -> io::Result<Self> {
        let batches = batches(bodies, BATCH_INSTS, |func| 4 + func.inst_capacity());
        let surveys = map_with(&batches, Survey::default, |survey, _, batch| {
            batch.iter().map(|func| (func.global(), survey.function(ctx, func))).collect::<Vec<_>>()
        });

        let mut walk = Walk::new(ctx);
        bodies.iter().for_each(|func| walk.addressed_blocks(func));
        globals.iter().for_each(|&global| walk.numbering.values.push(ctx.global_address(global)));
        globals.iter().for_each(|&global| walk.global(global));
        ctx.metadata.named.values().flatten().for_each(|&node| walk.md(node));
        for (function, mentions) in surveys.into_iter().flatten() {
            mentions.into_iter().try_for_each(|mention| walk.mention(function, mention))?;
        }
        Ok(walk.finish())
    }

    #[inline]
    pub fn ty(&self, ty: Type) -> u64 {
        self.types.number(ty)
    }

    /// One more than the list's number, or 0 for the empty one.
    #[inline]
    pub fn attr_list(&self, list: AttrList) -> u64 {
        if list == AttrList::EMPTY { 0 } else { 1 + self.attr_lists.number(list) }
    }

    #[inline]
    pub fn md(&self, md: Md) -> u64 {
        if md.node_index().is_some() {
            return (self.md_strings.len() + self.md_constants.len()) as u64 + self.nodes.number(md);
        }
        match self.md_strings.get_index_of(&md) {
            Some(number) => number as u64,
            None => self.md_strings.len() as u64 + place(&self.md_constants, md),
        }
    }

    /// One more than the number of `md`, or 0 for `null`.
    #[inline]
    pub fn optional_md(&self, md: Option<Md>) -> u64 {
        md.map_or(0, |md| 1 + self.md(md))
    }

    pub fn md_count(&self) -> usize {
        self.md_strings.len() + self.md_constants.len() + self.nodes.len()
    }

    /// The kind and the node of each attachment.
    #[inline]
    pub fn attachments(&self, ctx: &Context, list: Attachments, fields: &mut Vec<u64>) {
        for &(kind, node) in ctx.attachments_in_order(list).iter() {
            fields.extend([place(&self.md_kinds, kind), self.md(node)]);
        }
    }
}

/// The list whose only group is the attributes of a variable.
pub(super) fn variable_attrs(ctx: &Context, function: AttrSet) -> AttrList {
    if function == AttrSet::EMPTY {
        return AttrList::EMPTY;
    }
    ctx.intern_attr_list(AttrListData { function, ..AttrListData::default() })
}

enum Step {
    Enter(Md),
    /// All the operands of this node have been met.
    Leave(Md),
}

struct Walk<'a> {
    ctx: &'a Context,
    numbering: Numbering,
    /// The constants whose types have numbers.
    typed: EntitySet<Const>,
    met_nodes: EntitySet<Md>,
    distinct: Vec<Md>,
    uniqued: Vec<Md>,
    steps: Vec<Step>,
}

impl<'a> Walk<'a> {
    fn new(ctx: &'a Context) -> Self {
        let mut numbering = Numbering::default();
        // These two have fixed numbers.
        numbering.sync_scopes.extend([SyncScope::SINGLE_THREAD, SyncScope::SYSTEM]);
        let (typed, met_nodes, distinct, uniqued, steps) = Default::default();
        Self { ctx, numbering, typed, met_nodes, distinct, uniqued, steps }
    }

    fn finish(mut self) -> Numbering {
        self.distinct.iter().chain(&self.uniqued).for_each(|&node| self.numbering.nodes.push(node));
        // A reader numbers the kinds that it does not know in the order of the file, and prints them so.
        let mut kinds: Vec<MdKind> = self.numbering.md_kinds.drain(..).collect();
        self.ctx.sort_md_kinds(&mut kinds);
        self.numbering.md_kinds.extend(kinds);
        self.numbering
    }

    fn addressed_blocks(&mut self, func: &Function) {
        if func.addressed_blocks().next().is_some() {
            let labels =
                func.blocks().zip(0..).filter_map(|(block, number)| Some((func.address_label(block)?, number)));
            self.numbering.block_numbers.extend(labels.map(|(label, number)| ((func.global(), label), number)));
        }
    }

    fn global(&mut self, global: Global) {
        let data = self.ctx.global(global);
        self.ty(data.value_type);
        self.ty(self.ctx.pointer_type(data.address_space));
        let (attrs, operands) = match &data.kind {
            GlobalKind::Variable(variable) => {
                (variable_attrs(self.ctx, variable.attrs), [variable.initializer, None, None])
            }
            GlobalKind::Function(decl) => (decl.attrs, [decl.prologue, decl.prefix, decl.personality]),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => (AttrList::EMPTY, [Some(*target), None, None]),
        };
        self.attr_list(attrs);
        operands.into_iter().flatten().for_each(|constant| self.module_constant(constant));
        self.attachments(data.metadata);
    }

    fn mention(&mut self, function: Global, mention: Mention) -> io::Result<()> {
        match mention {
            Mention::Type(ty) => self.ty(ty),
            Mention::Const(constant) => self.local_constant(constant),
            Mention::BlockAddresses(constant) => self.block_addresses(function, constant),
            Mention::Md(md) => self.md(md),
            Mention::Call(sig) => return self.call(sig),
            Mention::Attachments(list) => self.attachments(list),
            Mention::Scope(scope) => _ = self.numbering.sync_scopes.insert(scope),
            Mention::MisplacedMetadata(op) => {
                return unsupported(format!("metadata as an operand of '{}'", op.keyword()));
            }
        }
        Ok(())
    }

    fn call(&mut self, sig: CallSig) -> io::Result<()> {
        let sig = self.ctx.call_sig(sig);
        self.ty(sig.signature);
        self.attr_list(sig.attrs);
        self.numbering.bundle_tags.extend(sig.bundles.iter().map(|bundle| bundle.0));
        attributes::check(self.ctx, sig.attrs)
    }

    /// The recursion is as deep as the type, which the readers bound.
    fn ty(&mut self, ty: Type) {
        if !self.numbering.types.contains(ty) {
            self.ctx.subtypes(ty).for_each(|subtype| self.ty(subtype));
            self.numbering.types.push(ty);
        }
    }

    fn attr_list(&mut self, list: AttrList) {
        if list == AttrList::EMPTY || self.numbering.attr_lists.contains(list) {
            return;
        }
        self.numbering.attr_lists.push(list);
        for (slot, set) in attributes::groups(self.ctx, list) {
            self.numbering.attr_groups.insert((slot, set));
            for attr in self.ctx.attrs(set).attrs() {
                if let Attr::Type(_, ty) = *attr {
                    self.ty(ty);
                }
            }
        }
    }

    fn attachments(&mut self, list: Attachments) {
        for &(kind, node) in self.ctx.attachments_in_order(list).iter() {
            self.numbering.md_kinds.insert(kind);
            self.md(node);
        }
    }

    /// Numbers the types that the record of `constant` names.
    fn constant_types(&mut self, constant: Const) {
        let data = self.ctx.constant(constant);
        self.ty(data.ty);
        if let ConstKind::Expr(expr) = &data.kind
            && let Op::Gep(ty) = expr.op
        {
            self.ty(ty);
        }
    }

    fn module_constant(&mut self, constant: Const) {
        if !self.numbering.values.contains(constant) {
            self.constant_types(constant);
            constants::operands(self.ctx, &self.numbering, constant)
                .iter()
                .for_each(|&operand| self.module_constant(operand));
            self.numbering.values.push(constant);
        }
    }

    /// Numbers what a constant needs that gets its own number in each function.
    fn local_constant(&mut self, constant: Const) {
        if let ConstKind::Metadata(md) = self.ctx.constant(constant).kind {
            self.md(md);
        } else if self.typed.insert(constant) {
            self.constant_types(constant);
            constants::operands(self.ctx, &self.numbering, constant)
                .iter()
                .for_each(|&operand| self.local_constant(operand));
        }
    }

    fn block_addresses(&mut self, user: Global, constant: Const) {
        let kind = &self.ctx.constant(constant).kind;
        if let ConstKind::BlockAddress(function, _) = *kind
            && function != user
        {
            self.numbering.address_users.entry(function).or_default().insert(user);
        }
        kind.operands().iter().for_each(|&operand| self.block_addresses(user, operand));
    }

    /// Numbers `root` and all that it reaches. The operands of a `distinct` node are put off until the walk over the
    /// others has ended, so that only a cycle of those makes one of them name a later node.
    fn md(&mut self, root: Md) {
        let mut finished = self.distinct.len();
        self.steps.push(Step::Enter(root));
        loop {
            match self.steps.pop() {
                Some(Step::Enter(md)) => self.enter(md),
                Some(Step::Leave(node)) => self.uniqued.push(node),
                None if finished < self.distinct.len() => {
                    self.push_operands(self.distinct[finished]);
                    finished += 1;
                }
                None => return,
            }
        }
    }

    #[inline]
    fn enter(&mut self, md: Md) {
        match self.ctx.md_node(md) {
            Some(_) if !is_new(&mut self.met_nodes, md) => {}
            Some(node) if node.distinct => self.distinct.push(md),
            Some(_) => {
                self.steps.push(Step::Leave(md));
                self.push_operands(md);
            }
            None => match self.ctx.md_const(md) {
                Some(constant) if self.numbering.md_constants.insert(md) => self.module_constant(constant),
                Some(_) => {}
                None => _ = self.numbering.md_strings.insert(md),
            },
        }
    }

    #[inline]
    fn push_operands(&mut self, md: Md) {
        let node = self.ctx.md_node(md).expect("only a node has operands");
        self.steps.extend(metadata::operands(self.ctx, node).map(Step::Enter));
    }
}
