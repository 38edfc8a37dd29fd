//! The operands of instructions. Most are written as the distance back from the instruction's own number, modulo 2^32.
//! One that comes later in the function has its type after it, unless the instruction implies that.

use super::body::BodyReader;
use super::constants::ValueEntry;
use crate::bitcode::error::{Result, fail};
use crate::bitcode::stream::Record;
use crate::{ConstKind, Inst, Type, Value};

/// An operand that has been read. Records and instructions list theirs in different orders.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    /// [`Value::PENDING`] if it is defined further down.
    pub value: Value,
    pub ty: Type,
    pub number: u32,
}

pub(super) struct ForwardUse {
    user: Inst,
    position: usize,
    operand: Operand,
    offset: usize,
}

impl BodyReader<'_> {
    /// The number of the value that the next field names.
    #[inline]
    pub fn relative(&self, record: &mut Record) -> Result<u32> {
        Ok((self.values.len() as u32).wrapping_sub(record.u64()? as u32))
    }

    #[inline]
    pub fn ty(&self, record: &mut Record) -> Result<Type> {
        record.pick(&self.tables.types, "type")
    }

    /// An operand of any type.
    #[inline(always)]
    pub fn operand(&self, record: &mut Record) -> Result<Operand> {
        let number = self.relative(record)?;
        match self.values.get(number as usize) {
            Some(&ValueEntry { value, ty, .. }) if ty != Type::VOID => Ok(Operand { value, ty, number }),
            Some(_) => record.fail("this value can only be called"),
            None => Ok(Operand { value: Value::PENDING, ty: self.ty(record)?, number }),
        }
    }

    /// An operand that must have type `ty`.
    #[inline(always)]
    pub fn operand_of(&self, ty: Type, record: &mut Record) -> Result<Operand> {
        self.operand_at(self.relative(record)?, ty, record)
    }

    /// The value with this number, which must have type `ty`.
    #[inline(always)]
    pub fn operand_at(&self, number: u32, ty: Type, record: &Record) -> Result<Operand> {
        let is_defined = (number as usize) < self.values.len();
        let value = if is_defined { self.defined_value(number, ty, record.offset)? } else { Value::PENDING };
        Ok(Operand { value, ty, number })
    }

    /// Metadata as an operand. Its number is written like that of a value.
    pub fn metadata_operand(&self, record: &mut Record) -> Result<Operand> {
        let number = self.relative(record)?;
        let constant =
            self.ctx.intern_const(Type::METADATA, ConstKind::Metadata(self.metadata.md(number.into(), record)?));
        Ok(Operand { value: constant.into(), ty: Type::METADATA, number })
    }

    /// The value with this number, which the record at `offset` needs to be defined by now and to have type `ty`.
    #[inline]
    pub fn defined_value(&self, number: u32, ty: Type, offset: usize) -> Result<Value> {
        match self.values.get(number as usize) {
            Some(entry) if entry.ty == ty && ty != Type::VOID => Ok(entry.value),
            Some(_) => fail(offset, format!("value {number} does not have the type that is expected here")),
            None => fail(offset, format!("unknown value {number}")),
        }
    }

    /// Makes `operand` the next of the current instruction, and returns its type.
    #[inline(always)]
    pub fn push(&mut self, operand: Operand, record: &Record) -> Type {
        if operand.value == Value::PENDING {
            let (user, position) = (self.next_inst(), self.operands.len());
            self.forward_uses.push(ForwardUse { user, position, operand, offset: record.offset });
        }
        self.operands.push(operand.value);
        self.types.push(operand.ty);
        operand.ty
    }

    /// Reads the next operand of the current instruction, and returns its type.
    #[inline(always)]
    pub fn push_next(&mut self, record: &mut Record) -> Result<Type> {
        Ok(self.push(self.operand(record)?, record))
    }

    /// Reads the next operand of the current instruction, which has type `ty`.
    #[inline(always)]
    pub fn push_next_of(&mut self, ty: Type, record: &mut Record) -> Result<Type> {
        Ok(self.push(self.operand_of(ty, record)?, record))
    }

    /// Makes the block with this number the next operand of the current instruction.
    #[inline]
    pub fn push_block(&mut self, number: u64, record: &Record) -> Result<()> {
        let block = self.block(number, record)?;
        self.operands.push(block.into());
        self.types.push(Type::LABEL);
        Ok(())
    }

    #[inline]
    pub fn push_next_block(&mut self, record: &mut Record) -> Result<()> {
        self.push_block(record.u64()?, record)
    }

    pub fn resolve_forward_uses(&mut self) -> Result<()> {
        for index in 0..self.forward_uses.len() {
            let ForwardUse { user, position, operand, offset } = self.forward_uses[index];
            let value = self.defined_value(operand.number, operand.ty, offset)?;
            self.func.set_operand(user, position, value);
        }
        Ok(())
    }
}
