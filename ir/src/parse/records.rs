//! Debug records, and the calls to `llvm.dbg.*` that came before them.

use smallvec::SmallVec;

use super::body::BodyParser;
use crate::parse::lexer::{Result, fail};
use crate::{DebugLocation, DebugRecord, Md, MdKind, Value};

/// How a record is written.
#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// `#dbg_value(i32 %x, !1, !DIExpression(), !2)`
    Record,
    /// `@llvm.dbg.value(metadata i32 %x, metadata !1, metadata !DIExpression()), !dbg !2`
    Call,
}

fn is_pending(location: &DebugLocation) -> bool {
    match location {
        DebugLocation::Value(value) => *value == Value::PENDING,
        DebugLocation::List(values) => values.contains(&Value::PENDING),
        DebugLocation::Node(_) => false,
    }
}

impl BodyParser<'_> {
    /// Parses a record from its `#`, or from the `@` of its intrinsic, and puts it before the next instruction.
    #[doc(hidden)]
    pub fn debug_record(&mut self) -> Result<()> {
        let (start, inst) = (self.parser.cur.position(), self.next_inst());
        let (record, is_pending) = self.record()?;
        let records = self.func.records_mut(inst);
        if is_pending {
            self.forward_records.push((inst, records.len(), start));
        }
        records.push_back(record);
        Ok(())
    }

    /// Reads again the records that named a value before its definition.
    #[doc(hidden)]
    pub fn resolve_forward_records(&mut self) -> Result<()> {
        while let Some((inst, position, start)) = self.forward_records.pop() {
            self.parser.cur.move_to(start);
            self.func.records_mut(inst)[position] = self.record()?.0;
        }
        Ok(())
    }

    /// Returns the record, and whether it names a value that is not defined yet.
    fn record(&mut self) -> Result<(DebugRecord, bool)> {
        let cur = &mut self.parser.cur;
        let start = cur.position();
        let syntax = match () {
            () if cur.eat_text("#dbg_") => Syntax::Record,
            () if cur.eat_text("@llvm.dbg.") => Syntax::Call,
            () => return cur.expected("a debug record"),
        };
        let kind = cur.word();
        if !matches!(kind, b"value" | b"declare" | b"declare_value" | b"assign" | b"label") {
            return fail(start, "unknown kind of debug record");
        }
        self.separator(b'(', syntax)?;
        if kind == b"label" {
            return Ok((DebugRecord::Label { label: self.parser.node()?, at: self.record_end(syntax)? }, false));
        }
        let location = self.debug_location()?;
        let (variable, expression) = (self.next_node(syntax)?, self.next_node(syntax)?);
        let pending = is_pending(&location);
        if kind == b"assign" {
            let id = self.next_node(syntax)?;
            self.separator(b',', syntax)?;
            let (address, address_expression) = (self.debug_location()?, self.next_node(syntax)?);
            let (pending, at) = (pending || is_pending(&address), self.record_end(syntax)?);
            return Ok((
                DebugRecord::Assign { location, variable, expression, id, address, address_expression, at },
                pending,
            ));
        }
        let at = self.record_end(syntax)?;
        let record = match kind {
            b"value" => DebugRecord::Value { location, variable, expression, at },
            b"declare" => DebugRecord::Declare { location, variable, expression, at },
            _ => DebugRecord::DeclareValue { location, variable, expression, at },
        };
        Ok((record, pending))
    }

    #[inline]
    fn separator(&mut self, punctuation: u8, syntax: Syntax) -> Result<()> {
        self.parser.cur.expect(punctuation)?;
        if syntax == Syntax::Call { self.parser.cur.expect_keyword("metadata") } else { Ok(()) }
    }

    #[inline]
    fn next_node(&mut self, syntax: Syntax) -> Result<Md> {
        self.separator(b',', syntax)?;
        self.parser.node()
    }

    /// Parses the rest of a record, and returns its source location.
    fn record_end(&mut self, syntax: Syntax) -> Result<Md> {
        if syntax == Syntax::Record {
            let at = self.next_node(syntax)?;
            return self.parser.cur.expect(b')').map(|()| at);
        }
        self.parser.cur.expect(b')')?;
        self.parser.function_attrs()?;
        let mut at = None;
        while self.parser.cur.eat(b',') {
            at = Some(self.parser.attachment()?).filter(|entry| entry.0 == MdKind::DBG).map(|entry| entry.1).or(at);
        }
        // With no location the record is invalid, which the verifier reports like any other broken debug info.
        Ok(at.unwrap_or_else(|| self.parser.ctx.intern_md_tuple(&[])))
    }

    fn debug_location(&mut self) -> Result<DebugLocation> {
        if self.parser.cur.peek() != b'!' {
            return self.typed_value().map(DebugLocation::Value);
        }
        if !self.parser.cur.eat_text("!DIArgList") {
            return self.parser.node().map(DebugLocation::Node);
        }
        let mut values = SmallVec::new();
        self.list(*b"()", |body| body.typed_value().map(|value| values.push(value)))?;
        Ok(DebugLocation::List(values))
    }

    fn typed_value(&mut self) -> Result<Value> {
        let ty = self.parser.param_type()?;
        if self.parser.cur.peek() == b'%' { self.value(ty) } else { self.parser.constant(ty).map(Value::from) }
    }
}
