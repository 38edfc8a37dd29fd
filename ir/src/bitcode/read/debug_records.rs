//! Source locations and debug records. In a file both follow their instruction, though a debug record stands before it.

use super::body::BodyReader;
use super::limits::Allowance;
use super::metadata::MdEntry;
use crate::bitcode::error::Result;
use crate::bitcode::format::codes::FunctionCode;
use crate::bitcode::stream::{Extent, Record};
use crate::core::metadata::Node;
use crate::{DebugLocation, DebugRecord, Inst, Md, NodeKind, Value};

/// The most fields that a debug record has.
const MAX_FIELDS: usize = 7;

/// A debug record, kept as its fields until the end of the function, since it may name a value that comes later.
pub(super) struct PendingRecord {
    inst: Inst,
    code: FunctionCode,
    fields: [u64; MAX_FIELDS],
    /// The value of a record that names one directly.
    value: Option<Value>,
    offset: usize,
}

impl BodyReader<'_> {
    #[inline]
    pub fn location(&mut self, code: FunctionCode, record: &mut Record) -> Result<()> {
        if code == FunctionCode::Location {
            self.last_location = Some(self.ctx.intern_node(self.new_location(record)?));
        }
        let inst = self.last_inst(record)?;
        self.func.set_location(inst, self.last_location);
        Ok(())
    }

    fn new_location(&self, record: &mut Record) -> Result<Node> {
        let (line, column) = (record.u32()?, record.bits(16)?);
        let mut node = || record.u64()?.checked_sub(1).map(|number| self.metadata.node(number, record)).transpose();
        let (scope, inlined_at) = (node()?, node()?);
        let mut words = [line, column, Md::to_word(scope), Md::to_word(inlined_at), record.bits(1)?, 0, 0];
        // LLVM 21 added the atom's group and rank.
        if let Some(group) = record.optional() {
            (words[5], words[6]) = (self.ctx.wide_to_word(group), record.bits(8)?);
        }
        Ok(Node::new(NodeKind::Location, false, &words))
    }

    pub fn debug_record(&mut self, code: FunctionCode, record: &mut Record) -> Result<()> {
        let count = match code {
            FunctionCode::DebugLabel => 2,
            FunctionCode::DebugSimpleValue => 3,
            FunctionCode::DebugAssign => MAX_FIELDS,
            _ => 4,
        };
        let (mut fields, mut value) = ([0; MAX_FIELDS], None);
        fields[..count].copy_from_slice(record.take(count as u64)?);
        if code == FunctionCode::DebugSimpleValue {
            let operand = self.operand(record)?;
            value = Some(self.defined_value(operand.number, operand.ty, record.offset)?);
        }
        self.records.push(PendingRecord { inst: self.last_inst(record)?, code, fields, value, offset: record.offset });
        Ok(())
    }

    /// Puts the function's debug records before their instructions.
    pub fn place_debug_records(&mut self, body: Extent) -> Result<()> {
        let mut allowance = Allowance::for_bytes(body.size_bytes());
        for index in 0..self.records.len() {
            let (inst, record) = (self.records[index].inst, self.make_record(&self.records[index], &mut allowance)?);
            self.func.records_mut(inst).push_back(record);
        }
        Ok(())
    }

    fn make_record(&self, pending: &PendingRecord, allowance: &mut Allowance) -> Result<DebugRecord> {
        let record =
            &mut Record { code: pending.code.into(), fields: &pending.fields, blob: &[], offset: pending.offset };
        let at = self.metadata.next_node(record)?;
        if pending.code == FunctionCode::DebugLabel {
            return Ok(DebugRecord::Label { label: self.metadata.next_node(record)?, at });
        }
        let (variable, expression) = (self.metadata.next_node(record)?, self.metadata.next_node(record)?);
        let location = match pending.value {
            Some(value) => DebugLocation::Value(value),
            None => self.debug_location(record, allowance)?,
        };
        Ok(match pending.code {
            FunctionCode::DebugDeclare => DebugRecord::Declare { location, variable, expression, at },
            FunctionCode::DebugDeclareValue => DebugRecord::DeclareValue { location, variable, expression, at },
            FunctionCode::DebugAssign => {
                let (id, address_expression) = (self.metadata.next_node(record)?, self.metadata.next_node(record)?);
                let address = self.debug_location(record, allowance)?;
                DebugRecord::Assign { location, variable, expression, id, address, address_expression, at }
            }
            _ => DebugRecord::Value { location, variable, expression, at },
        })
    }

    fn debug_location(&self, record: &mut Record, allowance: &mut Allowance) -> Result<DebugLocation> {
        Ok(match record.pick(&self.metadata.entries, "metadata")? {
            MdEntry::Md(node) if node.node_index().is_some() => DebugLocation::Node(node),
            MdEntry::List(list) => {
                let entries = &self.metadata.lists[list];
                allowance.spend(entries.len(), record)?;
                DebugLocation::List(
                    entries.iter().map(|&entry| self.debug_value(entry, record)).collect::<Result<_>>()?,
                )
            }
            entry => DebugLocation::Value(self.debug_value(entry, record)?),
        })
    }

    fn debug_value(&self, entry: MdEntry, record: &Record) -> Result<Value> {
        match entry {
            MdEntry::Local(number, ty) => self.defined_value(number, ty, record.offset),
            MdEntry::Md(md) if let Some(constant) = self.ctx.md_const(md) => Ok(constant.into()),
            _ => record.fail("expected a value in this debug record"),
        }
    }
}
