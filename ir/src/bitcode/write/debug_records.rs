//! Source locations and debug records, and the function's own metadata, by which a record names a value.

use smallvec::SmallVec;

use super::body::BodyWriter;
use super::formats::Formats;
use super::numbering::{OrderedSet, place};
use super::survey::{debug_values, locations};
use crate::bitcode::format::codes::{FunctionCode, MetadataCode};
use crate::{DebugLocation, DebugRecord, Inst, Md, Value};

/// A function's own metadata, which is numbered after the module's in this order.
#[derive(Default)]
pub(super) struct LocalMetadata {
    values: OrderedSet<Value>,
    lists: OrderedSet<SmallVec<[Value; 2]>>,
}

impl<'w> BodyWriter<'_, 'w> {
    /// The value of a `#dbg_value` that can name it directly, as it can if its number is below `next_value`.
    #[inline]
    fn simple_value(&self, record: &DebugRecord, next_value: u32) -> Option<Value> {
        let DebugRecord::Value { location: location @ DebugLocation::Value(_), .. } = record else { return None };
        debug_values(self.ctx, self.func, location).next().filter(|&value| self.number(value) < next_value)
    }

    pub fn write_local_metadata(&mut self, formats: &'w Formats) {
        let (ctx, func, numbering) = (self.ctx, self.func, self.numbering);
        if self.scratch.with_records.is_empty() {
            return;
        }
        let LocalMetadata { mut values, mut lists } = std::mem::take(&mut self.scratch.metadata);
        values.clear();
        lists.clear();
        for &(inst, result_count) in &self.scratch.with_records {
            let next_value = self.first_result + result_count;
            let others = func.records(inst).filter(|record| self.simple_value(record, next_value).is_none());
            for location in others.flat_map(locations) {
                values.extend(debug_values(ctx, func, location));
                if let DebugLocation::List(_) = location {
                    lists.insert(debug_values(ctx, func, location).collect());
                }
            }
        }
        let numbers: Vec<u32> = values.iter().map(|&value| self.number(value)).collect();
        self.w.block(&formats.metadata, |w| {
            for (&value, number) in values.iter().zip(numbers) {
                w.push(numbering.ty(func.type_of(ctx, value))).push(number).record(MetadataCode::Value);
            }
            for list in &lists {
                w.extend(list.iter().map(|&value| numbering.md_count() as u64 + place(&values, value)));
                w.record(MetadataCode::ArgList);
            }
        });
        self.scratch.metadata = LocalMetadata { values, lists };
    }

    /// Writes the location of `inst`, if it has one. `last` is the one that was written before it.
    #[inline]
    pub fn location(&mut self, inst: Inst, last: &mut Option<Md>) {
        let Some(location) = self.func.location(inst) else { return };
        if last.replace(location) == Some(location) {
            return self.w.record(FunctionCode::SameLocation);
        }
        let node = self.ctx.md_node(location).expect("a location is a node");
        let [line, column, scope, inlined_at, is_implicit, atom_group, atom_rank] =
            std::array::from_fn(|at| node.word(at));
        let nodes = [scope, inlined_at].map(|word| self.numbering.optional_md(Md::from_word(word)));
        self.w.push(line).push(column).extend(nodes).push(is_implicit);
        self.w.push(self.ctx.wide_from_word(atom_group)).push(atom_rank).record(FunctionCode::Location);
    }

    pub fn debug_record(&mut self, record: &DebugRecord) {
        let (code, location, nodes) = match *record {
            DebugRecord::Label { label, at } => return self.nodes(&[at, label]).w.record(FunctionCode::DebugLabel),
            DebugRecord::Value { ref location, variable, expression, at } => {
                (FunctionCode::DebugValue, location, [at, variable, expression])
            }
            DebugRecord::Declare { ref location, variable, expression, at } => {
                (FunctionCode::DebugDeclare, location, [at, variable, expression])
            }
            DebugRecord::DeclareValue { ref location, variable, expression, at } => {
                (FunctionCode::DebugDeclareValue, location, [at, variable, expression])
            }
            DebugRecord::Assign { ref location, variable, expression, at, .. } => {
                (FunctionCode::DebugAssign, location, [at, variable, expression])
            }
        };
        self.nodes(&nodes);
        if let Some(value) = self.simple_value(record, self.next_value) {
            return self.operand(value).w.record(FunctionCode::DebugSimpleValue);
        }
        self.debug_location(location);
        if let DebugRecord::Assign { id, address, address_expression, .. } = record {
            self.nodes(&[*id, *address_expression]).debug_location(address);
        }
        self.w.record(code);
    }

    #[inline]
    fn nodes(&mut self, nodes: &[Md]) -> &mut Self {
        self.w.extend(nodes.iter().map(|&node| self.numbering.md(node)));
        self
    }

    fn debug_location(&mut self, location: &DebugLocation) {
        let (LocalMetadata { values, lists }, first) = (&self.scratch.metadata, self.numbering.md_count() as u64);
        let named: SmallVec<[Value; 2]> = debug_values(self.ctx, self.func, location).collect();
        self.w.push(match *location {
            DebugLocation::Node(node) => self.numbering.md(node),
            DebugLocation::Value(_) => first + place(values, named[0]),
            DebugLocation::List(_) => first + values.len() as u64 + place(lists, named),
        });
    }
}
