//! A function's body.
//!
//! The data of instructions is here; their order is in `layout`, their operands and use lists in `operands`, and the
//! edits that change the control-flow graph in `edges`.

mod compact;
mod edges;
mod layout;
mod operands;

use std::collections::VecDeque;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

pub use self::layout::Position;
pub use self::operands::Use;
use self::operands::UseLink;
use crate::{
    Arg, Attachments, AttrListData, AttrSetData, Block, Context, DebugRecord, Flags, Global, Inst, Md, MdKind, Op,
    Symbol, Type, Value, ValueKind,
};

/// A place in [`Function::name_ends`]; 0 is the empty name.
#[derive(Clone, Copy, Default)]
struct Name(u32);

/// What a scan or a look at an operand's definition reads of an instruction. It takes half of one cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct InstData {
    op: Op,
    ty: Type,
    first_operand: u32,
    operand_count: u32,
    first_use: PackedOption<Use>,
    block: PackedOption<Block>,
    next: PackedOption<Inst>,
}

const _: () = assert!(size_of::<InstData>() == 32);

/// The rest, which is read less often.
#[derive(Clone, Copy)]
struct InstDetails {
    flags: Flags,
    attachments: Attachments,
    location: PackedOption<Md>,
    name: Name,
    /// The value that took over its uses.
    replacement: PackedOption<Value>,
    previous: PackedOption<Inst>,
    /// Increases along the block, with gaps.
    order: u32,
}

#[derive(Clone, Default)]
struct BlockData {
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
    previous: PackedOption<Block>,
    next: PackedOption<Block>,
    first_use: PackedOption<Use>,
    name: Name,
    address_label: PackedOption<Symbol>,
    is_placed: bool,
}

#[derive(Clone)]
struct ArgData {
    ty: Type,
    first_use: PackedOption<Use>,
    name: Name,
}

/// The body of a defined function: its arguments, blocks and instructions.
///
/// An erased instruction keeps its index and its data, and is only in no block and on no use list.
#[derive(Clone)]
pub struct Function {
    global: Global,
    args: PrimaryMap<Arg, ArgData>,
    insts: PrimaryMap<Inst, InstData>,
    details: PrimaryMap<Inst, InstDetails>,
    blocks: PrimaryMap<Block, BlockData>,
    first_block: PackedOption<Block>,
    last_block: PackedOption<Block>,
    /// The operands of all instructions, and beside each its place in its value's use list.
    operands: Vec<Value>,
    links: Vec<UseLink>,
    name_bytes: Vec<u8>,
    name_ends: Vec<u32>,
    /// The debug records before each instruction that has any.
    records: FxHashMap<Inst, VecDeque<DebugRecord>>,
    /// Whether a record may name an erased instruction, or stand before one.
    has_unsettled_records: bool,
    /// Whether any instruction has been given a location.
    has_had_location: bool,
    cfg_version: u32,
}

impl Function {
    /// An empty body for `global`, with arguments of these types.
    pub fn new(global: Global, params: &[Type]) -> Self {
        Self {
            global,
            args: params.iter().map(|&ty| ArgData { ty, first_use: None.into(), name: Name::default() }).collect(),
            insts: PrimaryMap::new(),
            details: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            first_block: None.into(),
            last_block: None.into(),
            operands: Vec::new(),
            links: Vec::new(),
            name_bytes: Vec::new(),
            name_ends: vec![0],
            records: FxHashMap::default(),
            has_unsettled_records: false,
            has_had_location: false,
            cfg_version: 0,
        }
    }

    /// Makes room for about this many more instructions and operands.
    pub fn reserve(&mut self, insts: usize, operands: usize) {
        self.insts.reserve(insts);
        self.details.reserve(insts);
        self.operands.reserve(operands);
        self.links.reserve(operands);
    }

    /// Moves the body to just the room that passes usually need. With none to spare, their first instruction would move it.
    pub(crate) fn into_snug(mut self) -> Self {
        fn with_room<T: Copy>(items: &[T]) -> Vec<T> {
            let mut copy = Vec::with_capacity(items.len() + items.len() / 16 + 2);
            copy.extend_from_slice(items);
            copy
        }
        self.insts = with_room(self.insts.values().as_slice()).into();
        self.details = with_room(self.details.values().as_slice()).into();
        (self.operands, self.links) = (with_room(&self.operands), with_room(&self.links));
        self.blocks = self.blocks.clone();
        (self.name_bytes, self.name_ends) = (with_room(&self.name_bytes), with_room(&self.name_ends));
        self
    }

    /// The global that this is the body of.
    pub fn global(&self) -> Global {
        self.global
    }

    /// The attributes of the function, its result and its parameters.
    #[inline]
    pub fn attr_list<'c>(&self, ctx: &'c Context) -> &'c AttrListData {
        ctx.attr_list(ctx.global(self.global).function().expect("a body belongs to a function").attrs)
    }

    /// The attributes of the function as a whole.
    pub fn attrs<'c>(&self, ctx: &'c Context) -> &'c AttrSetData {
        ctx.attrs(self.attr_list(ctx).function)
    }

    /// The attributes of one argument.
    pub fn arg_attrs<'c>(&self, ctx: &'c Context, arg: Arg) -> &'c AttrSetData {
        ctx.attrs(self.attr_list(ctx).param(arg.index()))
    }

    /// The arguments, in order.
    pub fn args(&self) -> impl ExactSizeIterator<Item = Arg> + use<> {
        self.args.keys()
    }

    /// Adds an argument after the others. The caller changes the function's type to match.
    #[doc(hidden)]
    pub fn push_arg(&mut self, ty: Type) -> Arg {
        self.args.push(ArgData { ty, first_use: None.into(), name: Name::default() })
    }

    /// Keeps only the arguments in `order`, and renumbers them so. The others are unused, and become poison in debug
    /// records. The caller changes the function's type to match.
    #[doc(hidden)]
    pub fn reorder_args(&mut self, ctx: &Context, order: &[Arg]) {
        let mut renamed: Vec<Value> = self.args.values().map(|arg| ctx.poison(arg.ty).into()).collect();
        order.iter().enumerate().for_each(|(place, arg)| renamed[arg.index()] = Arg::new(place).into());
        self.args = order.iter().map(|&arg| self.args[arg].clone()).collect();
        let rename = |value: Value| value.as_arg().map_or(value, |arg| renamed[arg.index()]);
        self.operands.iter_mut().for_each(|operand| *operand = rename(*operand));
        self.details.values_mut().for_each(|data| data.replacement = data.replacement.map(rename).into());
        self.records.values_mut().flatten().for_each(|record| record.map_values(rename));
    }

    /// One more than the highest index of an instruction, erased ones included: the size of a side table.
    #[inline]
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest index of a block, erased ones included.
    #[inline]
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// A number that changes whenever a block or an edge is added or removed.
    pub fn cfg_version(&self) -> u32 {
        self.cfg_version
    }

    /// A new instruction with result type `ty`, in no block yet.
    #[inline]
    pub fn create_inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        if self.operands.len() + operands.len() > self.operands.capacity() {
            self.grow(operands.len());
        }
        let inst = self.insts.push(InstData {
            op,
            ty,
            first_operand: self.operands.len() as u32,
            operand_count: operands.len() as u32,
            first_use: None.into(),
            block: None.into(),
            next: None.into(),
        });
        self.details.push(InstDetails {
            flags: Flags::NONE,
            attachments: Attachments::EMPTY,
            location: None.into(),
            name: Name::default(),
            replacement: None.into(),
            previous: None.into(),
            order: 0,
        });
        for &operand in operands {
            self.append_slot(inst, operand);
        }
        inst
    }

    /// Grows by a quarter. Passes add few instructions, so doubling would leave most of the room unused.
    #[cold]
    fn grow(&mut self, operands: usize) {
        let room = self.operands.len() / 4 + operands + 16;
        self.insts.reserve_exact(room * 2 / 3);
        self.details.reserve_exact(room * 2 / 3);
        self.operands.reserve_exact(room);
        self.links.reserve_exact(room);
    }

    /// A copy of `inst` with its flags, metadata and name, in no block yet.
    pub fn clone_inst(&mut self, inst: Inst) -> Inst {
        let operands: smallvec::SmallVec<[Value; 8]> = self.operands(inst).into();
        let InstDetails { flags, attachments, location, name, .. } = self.details[inst];
        let copy = self.create_inst(self.op(inst), self.inst_type(inst), &operands);
        let data = &mut self.details[copy];
        (data.flags, data.attachments, data.location, data.name) = (flags, attachments, location, name);
        copy
    }

    /// What `inst` does.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// The instruction that `value` is and what it does, if it is one.
    #[inline]
    pub fn def(&self, value: Value) -> Option<(Inst, Op)> {
        value.as_inst().map(|inst| (inst, self.op(inst)))
    }

    /// Changes what `inst` does, keeping its operands. The new operation takes the same kinds of operand.
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        self.insts[inst].op = op;
    }

    /// The type of the result of `inst`.
    #[inline]
    pub fn inst_type(&self, inst: Inst) -> Type {
        self.insts[inst].ty
    }

    /// The type of any value.
    #[inline]
    pub fn type_of(&self, ctx: &Context, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst].ty,
            ValueKind::Arg(arg) => self.args[arg].ty,
            ValueKind::Block(_) => Type::LABEL,
            ValueKind::Const(constant) => ctx.constant(constant).ty,
        }
    }

    /// The flags of `inst`.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.details[inst].flags
    }

    /// Replaces the flags of `inst`.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.details[inst].flags = flags;
    }

    /// The metadata of `inst`, `!dbg` aside.
    #[inline]
    pub fn attachments(&self, inst: Inst) -> Attachments {
        self.details[inst].attachments
    }

    /// Replaces all the metadata of `inst`, `!dbg` aside.
    #[inline]
    pub fn set_attachments(&mut self, inst: Inst, attachments: Attachments) {
        self.details[inst].attachments = attachments;
    }

    /// The attachment of one kind.
    #[inline]
    pub fn metadata(&self, ctx: &Context, inst: Inst, kind: MdKind) -> Option<Md> {
        let list = self.attachments(inst);
        if list == Attachments::EMPTY {
            return None;
        }
        ctx.attachments(list).iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    /// Sets or removes the attachment of one kind.
    pub fn set_metadata(&mut self, ctx: &Context, inst: Inst, kind: MdKind, node: Option<Md>) {
        if self.metadata(ctx, inst, kind) != node {
            let others = ctx.attachments(self.attachments(inst)).iter().copied().filter(|entry| entry.0 != kind);
            let mut entries: smallvec::SmallVec<[_; 8]> = others.chain(node.map(|node| (kind, node))).collect();
            entries.sort_by_key(|entry| entry.0);
            self.set_attachments(inst, ctx.intern_attachments(&entries));
        }
    }

    /// Removes the attachments whose kind `keep` rejects.
    pub fn retain_metadata(&mut self, ctx: &Context, inst: Inst, keep: impl Fn(MdKind) -> bool) {
        let entries = ctx.attachments(self.attachments(inst));
        if !entries.iter().all(|entry| keep(entry.0)) {
            let kept: smallvec::SmallVec<[_; 8]> = entries.iter().copied().filter(|entry| keep(entry.0)).collect();
            self.set_attachments(inst, ctx.intern_attachments(&kept));
        }
    }

    /// The `!dbg` location of `inst`.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Md> {
        self.details[inst].location.expand()
    }

    /// Sets or removes the `!dbg` location of `inst`.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Md>) {
        self.has_had_location |= location.is_some();
        self.details[inst].location = location.into();
    }

    /// The name of an instruction, argument or block, without `%`; empty if it is numbered.
    ///
    /// Names need not be unique: the printer adds a number to the later of two that are equal.
    #[inline]
    pub fn name(&self, value: impl Into<Value>) -> &[u8] {
        &self.name_bytes[self.name_range(value.into())]
    }

    /// Grows with the time at which a value got its name; 0 if it never had one.
    #[inline]
    pub(crate) fn name_age(&self, value: Value) -> u32 {
        let Name(index) = match value.kind() {
            ValueKind::Inst(inst) => self.details[inst].name,
            ValueKind::Arg(arg) => self.args[arg].name,
            ValueKind::Block(block) => self.blocks[block].name,
            ValueKind::Const(_) => Name::default(),
        };
        index
    }

    #[inline(always)]
    fn name_range(&self, value: Value) -> std::ops::Range<usize> {
        let index = self.name_age(value) as usize;
        if index == 0 { 0..0 } else { self.name_ends[index - 1] as usize..self.name_ends[index] as usize }
    }

    /// Names an instruction, argument or block.
    pub fn set_name(&mut self, value: impl Into<Value>, name: &[u8]) {
        self.name_bytes.extend_from_slice(name);
        self.finish_name(value.into());
    }

    /// Names `value` after `source`, as `%x.pre` is named after `%x`.
    pub fn derive_name(&mut self, value: impl Into<Value>, source: impl Into<Value>, suffix: &str) {
        /// Names derived from derived names would otherwise grow with the length of the chain.
        const LONGEST_STEM: usize = 200;
        let stem = self.name_range(source.into());
        self.name_bytes.extend_from_within(stem.start..stem.end.min(stem.start + LONGEST_STEM));
        self.set_name(value, suffix.as_bytes());
    }

    fn finish_name(&mut self, value: Value) {
        let name = Name(self.name_ends.len() as u32);
        self.name_ends.push(self.name_bytes.len() as u32);
        match value.kind() {
            ValueKind::Inst(inst) => self.details[inst].name = name,
            ValueKind::Arg(arg) => self.args[arg].name = name,
            ValueKind::Block(block) => self.blocks[block].name = name,
            ValueKind::Const(_) => {}
        }
    }

    /// The label by which a `blockaddress` names `block`, if one does.
    pub fn address_label(&self, block: Block) -> Option<Symbol> {
        self.blocks[block].address_label.expand()
    }

    /// Records that a `blockaddress` names `block` by `label`.
    pub(crate) fn set_address_label(&mut self, block: Block, label: Symbol) {
        self.blocks[block].address_label = label.into();
    }

    /// The blocks that a `blockaddress` names, erased ones included, and their labels.
    pub(crate) fn addressed_blocks(&self) -> impl Iterator<Item = (Block, Symbol)> + '_ {
        self.blocks.iter().filter_map(|(block, data)| Some((block, data.address_label.expand()?)))
    }

    /// Whether any instruction has, or had, a location or a debug record.
    pub(crate) fn has_debug_info(&self) -> bool {
        self.has_records() || self.has_had_location
    }

    /// Removes all locations and debug records.
    pub(crate) fn clear_debug_info(&mut self) {
        self.details.values_mut().for_each(|data| data.location = None.into());
        self.has_had_location = false;
        self.records.clear();
    }

    /// Whether the function has any debug records.
    pub fn has_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// The debug records just before `inst`, in order.
    #[inline]
    pub fn records(&self, inst: Inst) -> impl Iterator<Item = &DebugRecord> {
        self.records.get(&inst).into_iter().flatten()
    }

    /// The debug records just before `inst`, to change them.
    pub fn records_mut(&mut self, inst: Inst) -> &mut VecDeque<DebugRecord> {
        self.has_unsettled_records = true;
        self.records.entry(inst).or_default()
    }

    /// Lets `edit` change the records before each instruction, in no particular order.
    #[doc(hidden)]
    pub fn edit_records(&mut self, mut edit: impl FnMut(&Self, &mut VecDeque<DebugRecord>)) {
        let mut records = std::mem::take(&mut self.records);
        records.retain(|&inst, list| {
            if self.is_live(inst) {
                edit(self, list);
            }
            self.is_live(inst) && !list.is_empty()
        });
        (self.records, self.has_unsettled_records) = (records, true);
    }

    /// Lets `repair` keep and change each record, unless no instruction has been erased and no record changed since.
    pub(crate) fn repair_records(&mut self, repair: impl Fn(&Self, &mut DebugRecord) -> bool) {
        if self.has_unsettled_records {
            self.edit_records(|func, records| records.retain_mut(|record| repair(func, record)));
            self.has_unsettled_records = false;
        }
    }

    /// Moves the records of `from` to the front of those of `to`.
    pub fn move_records(&mut self, from: Inst, to: Inst) {
        if !self.has_records() {
            return;
        }
        let Some(mut earlier) = self.records.remove(&from) else { return };
        let later = self.records_mut(to);
        // Moving the shorter list keeps a run of erasures near-linear in either direction.
        if earlier.len() > later.len() {
            earlier.append(later);
            *later = earlier;
        } else {
            earlier.into_iter().rev().for_each(|record| later.push_front(record));
        }
    }
}
