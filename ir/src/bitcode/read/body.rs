//! A function's body: its blocks, and the names and attachments that follow its instructions.
//!
//! Blocks are created when they are first named, and forward references are filled in at the end, both as in the text
//! parser. A body so has the same indices and use lists whichever form it is read from, and optimizes to the same code.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::calls::Calls;
use super::constants::ValueEntry;
use super::debug_records::PendingRecord;
use super::metadata::MetadataTable;
use super::operands::ForwardUse;
use super::prelude::Prelude;
use super::{Definition, Tables};
use crate::bitcode::error::{Result, fail};
use crate::bitcode::format::codes::{BlockId, FunctionCode, MetadataCode, NameCode};
use crate::bitcode::stream::{Entry, Extent, Record};
use crate::parse::upgrade;
use crate::{Attachments, Block, Context, Function, Global, Inst, Md, MdKind, Position, Type, Value, ValueKind};

/// The most instructions that room is made for in advance. Copying a larger body would raise the peak of memory.
const MAX_RESERVED_INSTS: usize = 1 << 15;

pub(super) struct Body {
    pub function: Function,
    /// Those of the function as a whole.
    pub attachments: Vec<(MdKind, Md)>,
}

pub(super) struct BodyReader<'a> {
    pub ctx: &'a Context,
    pub tables: &'a Tables,
    pub func: Function,
    /// The module's, and then this function's.
    pub values: Vec<ValueEntry>,
    pub metadata: MetadataTable,
    /// The operands of the current instruction, and their types.
    pub operands: Vec<Value>,
    pub types: Vec<Type>,
    pub forward_uses: Vec<ForwardUse>,
    pub calls: Calls,
    pub records: Vec<PendingRecord>,
    pub last_location: Option<crate::Md>,
    /// By number.
    blocks: Vec<PackedOption<Block>>,
    /// How many blocks have had their terminators.
    finished_blocks: usize,
    /// The block that is being filled.
    current: Option<Block>,
    attachment_lists: FxHashMap<SmallVec<[(MdKind, Md); 4]>, Attachments>,
}

impl<'a> BodyReader<'a> {
    pub fn new(ctx: &'a Context, tables: &'a Tables) -> Self {
        let (operands, types, forward_uses, calls, records, blocks, attachment_lists) = Default::default();
        Self {
            ctx,
            tables,
            func: Function::new(Global::new(0), &[]),
            values: tables.values.clone(),
            metadata: tables.metadata.clone(),
            operands,
            types,
            forward_uses,
            calls,
            records,
            last_location: None,
            blocks,
            finished_blocks: 0,
            current: None,
            attachment_lists,
        }
    }

    pub fn read(&mut self, definition: &Definition, prelude: &Prelude) -> Result<Body> {
        let Definition { global, extent } = *definition;
        self.reset(definition, prelude);
        let (mut block, mut buffer) = (extent.enter(&self.tables.info), Vec::with_capacity(32));
        let (mut attachments, mut in_prelude) = (Vec::new(), true);
        loop {
            match block.next(&mut buffer)? {
                Entry::Record(mut record) if record.code == FunctionCode::BlockCount.into() => {
                    self.declare_blocks(&mut record, extent)?
                }
                Entry::Record(mut record) => {
                    in_prelude = false;
                    self.record(&mut record)?;
                    record.finish()?;
                }
                Entry::Block(inner) => match BlockId::from_number(inner.id) {
                    Some(BlockId::Constants | BlockId::Metadata) if in_prelude => {}
                    Some(BlockId::Names) if !in_prelude => self.names(inner)?,
                    Some(BlockId::Attachments) if !in_prelude => self.attachments(inner, &mut attachments)?,
                    // The order of use lists means nothing here.
                    Some(BlockId::UseListOrders) if !in_prelude => {}
                    _ => return inner.unsupported(),
                },
                Entry::End => break,
            }
        }
        self.finish(extent, prelude)?;
        // A copy takes no more memory than it needs, and leaves the roomy original's for the next body.
        let roomy = std::mem::replace(&mut self.func, Function::new(global, &[]));
        let function = if roomy.inst_capacity() < MAX_RESERVED_INSTS { roomy.clone() } else { roomy };
        Ok(Body { function, attachments })
    }

    fn reset(&mut self, definition: &Definition, prelude: &Prelude) {
        let signature = self.ctx.function_type(self.ctx.global(definition.global).value_type);
        let params = &signature.expect("a body belongs to a function").params;
        self.func = Function::new(definition.global, params);
        // Few instructions take less than four bytes, and most have two operands and a bit.
        let insts = (definition.extent.size_bytes() / 4).min(MAX_RESERVED_INSTS);
        self.func.reserve(insts, insts * 5 / 2);
        self.values.truncate(self.tables.values.len());
        self.values.extend(self.func.args().zip(params).map(|(arg, &ty)| ValueEntry::new(arg.into(), ty)));
        self.values.extend_from_slice(&prelude.constants);
        self.metadata.entries.truncate(self.tables.metadata.entries.len());
        self.metadata.entries.extend_from_slice(&prelude.metadata.entries);
        self.metadata.lists.clone_from(&prelude.metadata.lists);
        self.forward_uses.clear();
        self.records.clear();
        self.calls.reset();
        self.blocks.clear();
        self.last_location = None;
        (self.finished_blocks, self.current) = (0, None);
    }

    fn declare_blocks(&mut self, record: &mut Record, body: Extent) -> Result<()> {
        let count = record.u32()? as usize;
        // Each block has a terminator, whose record takes at least two bits.
        if !self.blocks.is_empty() || count / 4 > body.size_bytes() {
            return record.fail(format!("this function cannot have {count} blocks"));
        }
        self.blocks.resize(count, None.into());
        record.finish()
    }

    /// The block with this number.
    #[inline]
    pub fn block(&mut self, number: u64, record: &Record) -> Result<Block> {
        let Some(slot) = usize::try_from(number).ok().and_then(|index| self.blocks.get_mut(index)) else {
            return record.unknown("block", number);
        };
        let block = slot.expand().unwrap_or_else(|| self.func.create_block());
        *slot = block.into();
        Ok(block)
    }

    /// The index that the instruction being read will have.
    #[inline]
    pub fn next_inst(&self) -> Inst {
        Inst::new(self.func.inst_capacity())
    }

    /// The instruction that a location or a debug record belongs to.
    #[inline]
    pub fn last_inst(&self, record: &Record) -> Result<Inst> {
        match self.func.inst_capacity().checked_sub(1) {
            Some(index) => Ok(Inst::new(index)),
            None => record.fail("this debug information follows no instruction"),
        }
    }

    #[inline]
    fn record(&mut self, record: &mut Record) -> Result<()> {
        use FunctionCode::*;
        let Some(code) = FunctionCode::from_number(record.code) else { return record.unsupported("instruction") };
        match code {
            Location | SameLocation => self.location(code, record),
            DebugValue | DebugDeclare | DebugAssign | DebugSimpleValue | DebugLabel | DebugDeclareValue => {
                self.debug_record(code, record)
            }
            Bundle => self.bundle(record),
            // The functions that a lazy reader must load with this one.
            BlockAddressUsers => {
                record.rest();
                Ok(())
            }
            _ => self.add_instruction(code, record),
        }
    }

    #[inline]
    fn add_instruction(&mut self, code: FunctionCode, record: &mut Record) -> Result<()> {
        let block = match self.current {
            Some(block) => block,
            None => {
                let block = self.block(self.finished_blocks as u64, record)?;
                self.func.append_block(block);
                *self.current.insert(block)
            }
        };
        self.operands.clear();
        self.types.clear();
        let (op, ty, flags) = self.instruction(code, record)?;
        if self.calls.has_bundles() {
            return record.fail("operand bundles come before an instruction that is not a call");
        }
        let inst = self.func.create_inst(op, ty, &self.operands);
        self.func.set_flags(inst, flags);
        self.func.insert(inst, Position::End(block));
        if ty != Type::VOID {
            self.values.push(ValueEntry::new(inst.into(), ty));
        }
        if op.is_terminator() {
            (self.current, self.finished_blocks) = (None, self.finished_blocks + 1);
        }
        Ok(())
    }

    /// LLVM writes names in the order of a hash table. They are given in the order of the text, since the order decides
    /// which suffixes the printer adds once passes have copied them.
    fn names(&mut self, extent: Extent) -> Result<()> {
        let (mut name, mut bytes, mut named) = (Vec::new(), Vec::new(), Vec::new());
        extent.for_each_record(&self.tables.info, |record| {
            let value = match NameCode::from_number(record.code) {
                Some(NameCode::Value) => record.pick(&self.values, "value")?.value,
                Some(NameCode::Block) => self.block(record.u64()?, record)?.into(),
                None => return record.unsupported("name"),
            };
            record.text_into(&mut name)?;
            if value.is_const() || name.contains(&0) {
                return record.fail("this names a constant, or holds a null byte");
            }
            named.push((self.place_in_text(value), value, bytes.len()..bytes.len() + name.len()));
            bytes.extend_from_slice(&name);
            Ok(())
        })?;
        named.sort_unstable_by_key(|entry| entry.0);
        named.into_iter().for_each(|(_, value, range)| self.func.set_name(value, &bytes[range]));
        Ok(())
    }

    /// A key that sorts the arguments first, and each block just before its first instruction.
    fn place_in_text(&self, value: Value) -> usize {
        let place_of = |inst: Inst| self.func.args().len() + 2 * inst.index();
        match value.kind() {
            ValueKind::Arg(arg) => arg.index(),
            ValueKind::Block(block) => self.func.first_inst(block).map_or(usize::MAX, place_of),
            ValueKind::Inst(inst) => place_of(inst) + 1,
            ValueKind::Const(_) => usize::MAX,
        }
    }

    fn attachments(&mut self, extent: Extent, of_function: &mut Vec<(MdKind, Md)>) -> Result<()> {
        extent.for_each_record(&self.tables.info, |record| {
            if record.code != MetadataCode::Attachment.into() {
                return record.unsupported("attachment");
            }
            // The pairs of an instruction come after its number.
            if record.fields.len().is_multiple_of(2) {
                of_function.extend(self.metadata.attachments(self.tables, record)?);
                return Ok(());
            }
            let (number, entries) = (record.u64()?, self.metadata.attachments(self.tables, record)?);
            if number >= self.func.inst_capacity() as u64 {
                return record.unknown("instruction", number);
            }
            if entries.iter().any(|entry| entry.0 == MdKind::DBG) {
                return record.fail("an instruction's '!dbg' has a record of its own");
            }
            let intern = |entries: &SmallVec<_>| upgrade::instruction_attachments(self.ctx, entries);
            let list = *self.attachment_lists.entry(entries).or_insert_with_key(intern);
            self.func.set_attachments(Inst::new(number as usize), list);
            Ok(())
        })
    }

    fn finish(&mut self, extent: Extent, prelude: &Prelude) -> Result<()> {
        if self.blocks.is_empty() || self.finished_blocks != self.blocks.len() || self.calls.has_bundles() {
            return fail(extent.offset(), "this function ends before its last block does");
        }
        for addressed in &prelude.addressed {
            let Some(block) = self.blocks.get(addressed.number as usize).and_then(|block| block.expand()) else {
                return fail(addressed.offset, "this 'blockaddress' names a block that its function lacks");
            };
            self.func.set_address_label(block, addressed.label);
        }
        self.resolve_forward_uses()?;
        self.place_debug_records(extent)?;
        self.upgrade_calls();
        Ok(())
    }
}
