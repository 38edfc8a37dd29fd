//! A function's block: its constants, its instructions, and then their names and attachments.
//!
//! Its values are numbered after the module's: arguments, constants, inline assembly, and instructions with a result.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::constants;
use super::debug_records::LocalMetadata;
use super::formats::Formats;
use super::numbering::{Numbering, OrderedSet, Table};
use super::survey::{debug_values, locations};
use crate::bitcode::format::codes::{FunctionCode, MetadataCode, NameCode};
use crate::bitcode::stream::Writer;
use crate::print::locals::Locals;
use crate::{Attachments, Block, Const, ConstKind, Context, Function, Inst, Type, Value, ValueKind};

/// What one thread reuses from body to body.
pub(super) struct Scratch {
    /// The module's constants, and then the function's.
    constants: Table<Const>,
    /// Each piece of inline assembly, and the function type that it is called with. Its record states that.
    pub assembly: OrderedSet<(Const, Type)>,
    /// The place of each instruction among those that have a result.
    insts: SecondaryMap<Inst, u32>,
    blocks: SecondaryMap<Block, u32>,
    has_names: bool,
    locals: Locals,
    /// The instructions that have debug records, each with how many results there are up to and including its own.
    pub with_records: Vec<(Inst, u32)>,
    /// The attachments of each instruction that has any, after its place among all instructions.
    attached: Vec<(u64, Attachments)>,
    pub metadata: LocalMetadata,
}

impl Scratch {
    pub fn new(numbering: &Numbering) -> Self {
        let (assembly, insts, blocks, has_names, locals, with_records, attached, metadata) = Default::default();
        Self {
            constants: numbering.values.clone(),
            assembly,
            insts,
            blocks,
            has_names,
            locals,
            with_records,
            attached,
            metadata,
        }
    }
}

pub(super) struct BodyWriter<'a, 'w> {
    pub w: &'a mut Writer<'w>,
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub numbering: &'a Numbering,
    pub scratch: &'a mut Scratch,
    pub first_assembly: u32,
    pub first_result: u32,
    /// The number of the next instruction that has a result.
    pub next_value: u32,
}

impl<'a, 'w> BodyWriter<'a, 'w> {
    pub fn new(
        w: &'a mut Writer<'w>,
        ctx: &'a Context,
        func: &'a Function,
        numbering: &'a Numbering,
        scratch: &'a mut Scratch,
    ) -> Self {
        Self { w, ctx, func, numbering, scratch, first_assembly: 0, first_result: 0, next_value: 0 }
    }

    pub fn write(mut self, formats: &'w Formats) {
        let func = self.func;
        let block_count = self.survey();
        self.number_constants();
        self.w.push(block_count).record(FunctionCode::BlockCount);
        self.write_constants(formats);
        self.write_local_metadata(formats);
        let (mut last_location, mut written_records) = (None, 0);
        for inst in func.all_insts() {
            self.instruction(inst);
            self.next_value += u32::from(func.inst_type(inst) != Type::VOID);
            self.location(inst, &mut last_location);
            if self.scratch.with_records.get(written_records).is_some_and(|entry| entry.0 == inst) {
                func.records(inst).for_each(|record| self.debug_record(record));
                written_records += 1;
            }
        }
        if let Some(users) = self.numbering.address_users.get(&func.global()) {
            let numbers = users.iter().map(|&user| self.numbering.values.number(self.ctx.global_address(user)));
            self.w.extend(numbers).record(FunctionCode::BlockAddressUsers);
        }
        self.write_names(formats);
        self.write_attachments(formats);
    }

    /// The number of a value, or of a block.
    #[inline]
    pub fn number(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Inst(inst) => self.first_result + self.scratch.insts[inst],
            ValueKind::Arg(arg) => (self.numbering.values.len() + arg.index()) as u32,
            ValueKind::Block(block) => self.scratch.blocks[block],
            ValueKind::Const(constant) => self.scratch.constants.number(constant) as u32,
        }
    }

    /// Fills the scratch tables in one walk over the body, and returns how many blocks there are.
    fn survey(&mut self) -> u32 {
        let func = self.func;
        self.scratch.constants.truncate(self.numbering.values.len());
        self.scratch.assembly.clear();
        self.scratch.has_names = false;
        self.scratch.with_records.clear();
        self.scratch.attached.clear();
        func.args().for_each(|arg| self.note_name(arg.into()));
        let (mut block_count, mut inst_count, mut result_count) = (0, 0, 0);
        for block in func.blocks() {
            self.scratch.blocks[block] = block_count;
            block_count += 1;
            self.note_name(block.into());
            for inst in func.insts(block) {
                if func.inst_type(inst) != Type::VOID {
                    self.scratch.insts[inst] = result_count;
                    result_count += 1;
                    self.note_name(inst.into());
                }
                if func.attachments(inst) != Attachments::EMPTY {
                    self.scratch.attached.push((inst_count, func.attachments(inst)));
                }
                inst_count += 1;
                self.add_operands(inst);
                if func.has_records() {
                    self.note_records(inst, result_count);
                }
            }
        }
        block_count
    }

    #[inline]
    fn note_name(&mut self, value: Value) {
        self.scratch.has_names |= self.func.name_age(value) != 0;
    }

    #[inline]
    fn add_operands(&mut self, inst: Inst) {
        let operands = self.func.operands(inst);
        operands.iter().for_each(|&operand| self.add_constant(operand));
        // Inline assembly is the only callee that the table of constants does not take.
        if let Some(sig) = self.func.op(inst).call_sig()
            && let Some(callee) = operands[0].as_const().filter(|&callee| !self.scratch.constants.contains(callee))
        {
            self.scratch.assembly.insert((callee, self.ctx.call_sig(sig).signature));
        }
    }

    fn note_records(&mut self, inst: Inst, result_count: u32) {
        let (ctx, func) = (self.ctx, self.func);
        for (position, record) in func.records(inst).enumerate() {
            if position == 0 {
                self.scratch.with_records.push((inst, result_count));
            }
            for location in locations(record) {
                debug_values(ctx, func, location).for_each(|value| self.add_constant(value));
            }
        }
    }

    fn number_constants(&mut self) {
        let (ctx, func, first) = (self.ctx, self.func, self.numbering.values.len());
        // Constants of one type are together, since each change of type takes a record.
        let by_type = |constant| self.numbering.ty(ctx.constant(constant).ty);
        self.scratch.constants.renumber_from(first, first + func.args().len(), by_type);
        self.first_assembly = (self.scratch.constants.len() + func.args().len()) as u32;
        self.first_result = self.first_assembly + self.scratch.assembly.len() as u32;
        self.next_value = self.first_result;
    }

    #[inline]
    fn add_constant(&mut self, value: Value) {
        if let Some(constant) = value.as_const().filter(|&constant| !self.scratch.constants.contains(constant)) {
            self.add_new_constant(constant);
        }
    }

    fn add_new_constant(&mut self, constant: Const) {
        if !matches!(self.ctx.constant(constant).kind, ConstKind::InlineAsm(_) | ConstKind::Metadata(_)) {
            constants::operands(self.ctx, self.numbering, constant)
                .iter()
                .for_each(|&operand| self.add_constant(operand.into()));
            self.scratch.constants.push(constant);
        }
    }

    fn write_constants(&mut self, formats: &'w Formats) {
        let (ctx, numbering, Scratch { constants: table, assembly, .. }) = (self.ctx, self.numbering, &*self.scratch);
        let own = &table.in_order()[numbering.values.len()..];
        if own.is_empty() && assembly.is_empty() {
            return;
        }
        self.w.block(&formats.constants, |w| {
            constants::write(w, ctx, numbering, own, table);
            assembly.iter().for_each(|&(callee, ty)| constants::write_inline_asm(w, ctx, numbering, callee, ty));
        });
    }

    /// Names are made unique as the printer makes them, so that both forms of a module agree.
    fn write_names(&mut self, formats: &'w Formats) {
        if !self.scratch.has_names {
            return;
        }
        self.scratch.locals.number(self.func);
        let named = self.scratch.locals.named();
        let entries: Vec<_> = named.map(|(value, suffix)| (self.number(value), value, suffix)).collect();
        self.w.block(&formats.names, |w| {
            for (number, value, suffix) in entries {
                w.push(number).text(self.func.name(value));
                if let Some(suffix) = suffix {
                    w.text(suffix.to_string().as_bytes());
                }
                w.record(if value.as_block().is_some() { NameCode::Block } else { NameCode::Value });
            }
        });
    }

    fn write_attachments(&mut self, formats: &'w Formats) {
        let (ctx, func, numbering) = (self.ctx, self.func, self.numbering);
        let (own, of_insts) = (ctx.global(func.global()).metadata, &self.scratch.attached);
        if own == Attachments::EMPTY && of_insts.is_empty() {
            return;
        }
        self.w.block(&formats.attachments, |w| {
            let own = (own != Attachments::EMPTY).then_some((None, own));
            for (number, list) in own.into_iter().chain(of_insts.iter().map(|&(number, list)| (Some(number), list))) {
                numbering.attachments(ctx, list, &mut w.extend(number).fields);
                w.record(MetadataCode::Attachment);
            }
        });
    }
}
