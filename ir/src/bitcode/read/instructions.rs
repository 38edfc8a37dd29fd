//! Instructions other than calls. Whether their operands' types suit them is the verifier's business.

use smallvec::SmallVec;

use super::body::BodyReader;
use super::constants::flags;
use super::types::{ADDRESS_SPACE_BITS, is_param_type};
use crate::bitcode::error::Result;
use crate::bitcode::format::codes::FunctionCode;
use crate::bitcode::format::fields::{
    CASTS, FIRST_INT_PRED, FLOAT_OPS, FLOAT_PREDS, INT_OPS, INT_PREDS, ORDERINGS, RMW_OPS, alloca, decode_align,
    decode_signed,
};
use crate::bitcode::stream::Record;
use crate::verify::typing;
use crate::{Access, Align, AllocaKind, Flags, Indices, Op, Ordering, SyncScope, Type, TypeKind};

/// An instruction, less its operands: what it does, its type and its flags.
pub(super) type Head = (Op, Type, Flags);

fn plain(op: Op, ty: Type) -> Result<Head> {
    Ok((op, ty, Flags::NONE))
}

#[inline]
fn align(field: u64, record: &Record) -> Result<Align> {
    decode_align(field).map_or_else(|| record.unknown("alignment", field), Ok)
}

impl BodyReader<'_> {
    #[inline(always)]
    pub fn instruction(&mut self, code: FunctionCode, record: &mut Record) -> Result<Head> {
        match code {
            FunctionCode::Load | FunctionCode::AtomicLoad => {
                self.push_next(record)?;
                let ty = self.ty(record)?;
                plain(Op::Load(self.access(code, record)?), ty)
            }
            FunctionCode::Store | FunctionCode::AtomicStore => {
                let pointer = self.operand(record)?;
                self.push_next(record)?;
                self.push(pointer, record);
                plain(Op::Store(self.access(code, record)?), Type::VOID)
            }
            FunctionCode::Gep => {
                let flags = flags(Op::Gep(Type::VOID), record)?;
                let op = Op::Gep(self.ty(record)?);
                self.push_next(record)?;
                while !record.is_empty() {
                    self.push_next(record)?;
                }
                Ok((op, typing::infer(self.ctx, op, &self.types), flags))
            }
            FunctionCode::Call => self.call(record),
            FunctionCode::Br => self.branch(record),
            FunctionCode::Binary => self.binary(record),
            FunctionCode::Compare => self.compare(record),
            FunctionCode::Cast => {
                self.push_next(record)?;
                let (ty, op) = (self.ty(record)?, Op::Cast(record.pick(CASTS, "cast")?));
                Ok((op, ty, flags(op, record)?))
            }
            FunctionCode::Phi => self.phi(record),
            FunctionCode::Alloca => self.alloca(record),
            FunctionCode::Ret => {
                if !record.is_empty() {
                    self.push_next(record)?;
                }
                plain(Op::Ret, Type::VOID)
            }
            _ => self.rarer_instruction(code, record),
        }
    }

    fn rarer_instruction(&mut self, code: FunctionCode, record: &mut Record) -> Result<Head> {
        match code {
            FunctionCode::Unreachable => plain(Op::Unreachable, Type::VOID),
            FunctionCode::Switch => self.switch(record),
            FunctionCode::Invoke => self.invoke(record),
            FunctionCode::CallBr => self.call_branch(record),
            FunctionCode::IndirectBr => {
                self.push_next_of(self.ty(record)?, record)?;
                record.rest().iter().try_for_each(|&target| self.push_block(target, record))?;
                plain(Op::IndirectBr, Type::VOID)
            }
            FunctionCode::Select => {
                let if_true = self.operand(record)?;
                let if_false = self.operand_of(if_true.ty, record)?;
                self.push_next(record)?;
                self.push(if_true, record);
                self.push(if_false, record);
                self.inferred(Op::Select, record)
            }
            FunctionCode::Unary => {
                self.push_next(record)?;
                self.inferred(record.pick(&[Op::FNeg], "operator")?, record)
            }
            FunctionCode::Freeze => self.push_next(record).and_then(|_| self.inferred(Op::Freeze, record)),
            FunctionCode::ExtractElement => {
                self.push_next(record)?;
                self.push_next(record)?;
                self.inferred(Op::ExtractElement, record)
            }
            FunctionCode::InsertElement | FunctionCode::Shuffle => {
                let (vector, is_shuffle) = (self.push_next(record)?, code == FunctionCode::Shuffle);
                self.push_next_of(if is_shuffle { vector } else { self.ctx.scalar_type(vector) }, record)?;
                self.push_next(record)?;
                self.inferred(if is_shuffle { Op::ShuffleVector } else { Op::InsertElement }, record)
            }
            FunctionCode::ExtractValue => {
                self.push_next(record)?;
                self.inferred(Op::ExtractValue(self.indices(record)?), record)
            }
            FunctionCode::InsertValue => {
                let ty = self.push_next(record)?;
                self.push_next(record)?;
                plain(Op::InsertValue(self.indices(record)?), ty)
            }
            FunctionCode::VaArg => {
                self.push_next_of(self.ty(record)?, record)?;
                plain(Op::VaArg, self.ty(record)?)
            }
            FunctionCode::Fence => {
                self.ordering_and_scope(record).and_then(|(order, scope)| plain(Op::Fence(order, scope), Type::VOID))
            }
            FunctionCode::CmpXchg => self.compare_exchange(record),
            FunctionCode::AtomicRmw => self.read_modify_write(record),
            _ => self.exception_instruction(code, record),
        }
    }

    /// An instruction whose operands have been read, and give its type. Its flags may end the record.
    #[inline(always)]
    fn inferred(&self, op: Op, record: &mut Record) -> Result<Head> {
        Ok((op, typing::infer(self.ctx, op, &self.types), flags(op, record)?))
    }

    /// The type of a result that only the record states.
    #[inline]
    fn value_type(&self, record: &mut Record) -> Result<Type> {
        let ty = self.ty(record)?;
        if is_param_type(self.ctx, ty) { Ok(ty) } else { record.fail("no value has this type") }
    }

    fn ordering_and_scope(&self, record: &mut Record) -> Result<(Ordering, SyncScope)> {
        match record.pick(ORDERINGS, "atomic ordering")? {
            Ordering::NotAtomic => record.fail("an atomic operation needs an ordering"),
            ordering => Ok((ordering, record.pick(&self.tables.sync_scopes, "synchronization scope")?)),
        }
    }

    /// The end of a load or store.
    #[inline(always)]
    fn access(&self, code: FunctionCode, record: &mut Record) -> Result<Access> {
        let mut access = Access::plain(align(record.u64()?, record)?);
        access.volatile = record.bool()?;
        if matches!(code, FunctionCode::AtomicLoad | FunctionCode::AtomicStore) {
            (access.ordering, access.scope) = self.ordering_and_scope(record)?;
        }
        Ok(access)
    }

    fn indices(&self, record: &mut Record) -> Result<Indices> {
        let path = (0..record.fields.len().max(1)).map(|_| record.u32()).collect::<Result<SmallVec<[u32; 4]>>>()?;
        Ok(self.ctx.intern_indices(&path))
    }

    #[inline(always)]
    fn binary(&mut self, record: &mut Record) -> Result<Head> {
        let ty = self.push_next(record)?;
        self.push_next_of(ty, record)?;
        let op = match self.ctx.type_kind(self.ctx.scalar_type(ty)) {
            TypeKind::Float(_) => record.pick(FLOAT_OPS, "operator")?,
            _ => Some(record.pick(INT_OPS, "operator")?),
        };
        let Some(op) = op.map(Op::Binary) else { return record.fail("this operator takes integers") };
        Ok((op, ty, flags(op, record)?))
    }

    #[inline(always)]
    fn compare(&mut self, record: &mut Record) -> Result<Head> {
        let ty = self.push_next(record)?;
        self.push_next_of(ty, record)?;
        let op = match record.u64()? {
            number @ FIRST_INT_PRED.. => Op::ICmp(record.entry(INT_PREDS, number - FIRST_INT_PRED, "condition")?),
            number => Op::FCmp(record.entry(FLOAT_PREDS, number, "condition")?),
        };
        self.inferred(op, record)
    }

    #[inline(always)]
    fn branch(&mut self, record: &mut Record) -> Result<Head> {
        let first = record.u64()?;
        let Some(second) = record.optional() else {
            self.push_block(first, record)?;
            return plain(Op::Br, Type::VOID);
        };
        self.push_next_of(Type::I1, record)?;
        self.push_block(first, record)?;
        self.push_block(second, record)?;
        plain(Op::CondBr, Type::VOID)
    }

    fn switch(&mut self, record: &mut Record) -> Result<Head> {
        let ty = self.push_next_of(self.ty(record)?, record)?;
        self.push_next_block(record)?;
        while !record.is_empty() {
            self.push(self.operand_at(record.u32()?, ty, record)?, record);
            self.push_next_block(record)?;
        }
        plain(Op::Switch, Type::VOID)
    }

    /// Its values are often defined further down, so their distances have a sign.
    fn phi(&mut self, record: &mut Record) -> Result<Head> {
        let ty = self.value_type(record)?;
        while record.fields.len() >= 2 {
            let number = (self.values.len() as u32).wrapping_sub(decode_signed(record.u64()?) as u32);
            self.push(self.operand_at(number, ty, record)?, record);
            self.push_next_block(record)?;
        }
        Ok((Op::Phi, ty, flags(Op::Phi, record)?))
    }

    fn alloca(&mut self, record: &mut Record) -> Result<Head> {
        let (ty, count_type) = (self.ty(record)?, self.ty(record)?);
        self.push(self.operand_at(record.u32()?, count_type, record)?, record);
        let packed = record.u64()?;
        let kind =
            match packed & (alloca::IN_ALLOCA | alloca::EXPLICIT_TYPE | alloca::SWIFT_ERROR) ^ alloca::EXPLICIT_TYPE {
                0 => AllocaKind::Plain,
                alloca::IN_ALLOCA => AllocaKind::InAlloca,
                alloca::SWIFT_ERROR => AllocaKind::SwiftError,
                _ => return record.fail("this kind of 'alloca' is not supported"),
            };
        let exponent = packed >> alloca::HIGH_ALIGN_SHIFT << alloca::LOW_ALIGN_BITS | packed & alloca::LOW_ALIGN_MASK;
        let address_space = if record.is_empty() {
            self.ctx.data_layout().alloca_address_space()
        } else {
            record.bits(ADDRESS_SPACE_BITS)?
        };
        plain(Op::Alloca { ty, align: align(exponent, record)?, kind }, self.ctx.pointer_type(address_space))
    }

    fn compare_exchange(&mut self, record: &mut Record) -> Result<Head> {
        self.push_next(record)?;
        let ty = self.push_next(record)?;
        self.push_next_of(ty, record)?;
        let (volatile, (ordering, scope)) = (record.bool()?, self.ordering_and_scope(record)?);
        let (failure, weak) = (record.pick(ORDERINGS, "atomic ordering")?, record.bool()?);
        let access = Access { align: align(record.u64()?, record)?, volatile, ordering, scope };
        self.inferred(Op::CmpXchg { access, failure, weak }, record)
    }

    fn read_modify_write(&mut self, record: &mut Record) -> Result<Head> {
        self.push_next(record)?;
        let (ty, op) = (self.push_next(record)?, record.pick(RMW_OPS, "atomic operation")?);
        let (volatile, (ordering, scope)) = (record.bool()?, self.ordering_and_scope(record)?);
        plain(Op::AtomicRmw(op, Access { align: align(record.u64()?, record)?, volatile, ordering, scope }), ty)
    }

    fn exception_instruction(&mut self, code: FunctionCode, record: &mut Record) -> Result<Head> {
        match code {
            FunctionCode::Resume => return self.push_next(record).and_then(|_| plain(Op::Resume, Type::VOID)),
            FunctionCode::LandingPad => return self.landing_pad(record),
            _ => self.push_next_of(Type::TOKEN, record)?,
        };
        match code {
            FunctionCode::CatchRet => self.push_next_block(record).and_then(|()| plain(Op::CatchRet, Type::VOID)),
            FunctionCode::CleanupRet => self.unwinds_to_caller(record).and_then(|_| plain(Op::CleanupRet, Type::VOID)),
            FunctionCode::CatchSwitch => {
                (0..record.u64()?).try_for_each(|_| self.push_next_block(record))?;
                plain(Op::CatchSwitch { unwinds_to_caller: self.unwinds_to_caller(record)? }, Type::TOKEN)
            }
            _ => {
                (0..record.u64()?).try_for_each(|_| self.push_next(record).map(drop))?;
                plain(if code == FunctionCode::CatchPad { Op::CatchPad } else { Op::CleanupPad }, Type::TOKEN)
            }
        }
    }

    /// Reads the block that an exception goes to, unless the record has ended.
    fn unwinds_to_caller(&mut self, record: &mut Record) -> Result<bool> {
        if record.is_empty() { Ok(true) } else { self.push_next_block(record).map(|()| false) }
    }

    fn landing_pad(&mut self, record: &mut Record) -> Result<Head> {
        let (ty, cleanup) = (self.value_type(record)?, record.bool()?);
        for _ in 0..record.u64()? {
            let (is_filter, clause) = (record.bool()?, self.push_next(record)?);
            if is_filter != matches!(self.ctx.type_kind(clause), TypeKind::Array { .. }) {
                return record.fail("a 'filter' takes an array, and a 'catch' does not");
            }
        }
        plain(Op::LandingPad { cleanup }, ty)
    }
}
