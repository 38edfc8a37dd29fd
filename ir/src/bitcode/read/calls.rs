//! `call`, `invoke` and `callbr`, and the operand bundles whose records come before theirs.

use rustc_hash::FxHashMap;

use super::body::BodyReader;
use super::constants::flags;
use super::globals::Callee;
use super::instructions::Head;
use super::operands::Operand;
use crate::bitcode::error::Result;
use crate::bitcode::format::fields::call;
use crate::bitcode::stream::Record;
use crate::parse::upgrade::{self, CallUpgrade};
use crate::{AttrList, CallSig, CallSigData, Flags, Inst, Op, Symbol, TailKind, Type, Value};

/// What a record says of a call before it comes to the function type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Convention {
    attrs: AttrList,
    number: u32,
    tail: Option<TailKind>,
}

/// One thread's state for calls.
#[derive(Default)]
pub(super) struct Calls {
    /// The descriptions of calls without bundles, by function type and number of arguments.
    sigs: FxHashMap<(Convention, Type, u32), CallSig>,
    /// The bundles that wait for their call.
    bundles: Vec<(Symbol, u32)>,
    bundle_operands: Vec<Operand>,
    upgrades: Vec<(Inst, CallUpgrade)>,
}

impl Calls {
    pub fn reset(&mut self) {
        self.bundles.clear();
        self.bundle_operands.clear();
        self.upgrades.clear();
    }

    #[inline]
    pub fn has_bundles(&self) -> bool {
        !self.bundles.is_empty()
    }
}

impl BodyReader<'_> {
    pub fn bundle(&mut self, record: &mut Record) -> Result<()> {
        let (tag, first) = (record.pick(&self.tables.bundle_tags, "bundle tag")?, self.calls.bundle_operands.len());
        while let Some(&field) = record.fields.first() {
            let operand = match field {
                call::METADATA_MARKER => record.u64().and_then(|_| self.metadata_operand(record))?,
                _ => self.operand(record)?,
            };
            self.calls.bundle_operands.push(operand);
        }
        self.calls.bundles.push((tag, (self.calls.bundle_operands.len() - first) as u32));
        Ok(())
    }

    #[inline]
    pub fn call(&mut self, record: &mut Record) -> Result<Head> {
        let (attrs, packed) = (self.attr_list(record)?, record.u64()?);
        let tail = match packed & (call::TAIL | call::MUST_TAIL | call::NO_TAIL) {
            0 => None,
            call::TAIL => Some(TailKind::Tail),
            call::NO_TAIL => Some(TailKind::NoTail),
            _ => Some(TailKind::MustTail),
        };
        let markers = call::TAIL | call::MUST_TAIL | call::NO_TAIL | call::HAS_FLAGS;
        let number = convention(packed & !markers, call::EXPLICIT_TYPE, call::CONVENTION_SHIFT, record)?;
        // A call has the flags of `fneg`, and its own `Op` does not exist yet.
        let flags = if packed & call::HAS_FLAGS == 0 { Flags::NONE } else { flags(Op::FNeg, record)? };
        let (sig, ty) = self.callee_and_args(Convention { attrs, number, tail }, record)?;
        Ok((Op::Call(sig), ty, flags))
    }

    pub fn invoke(&mut self, record: &mut Record) -> Result<Head> {
        let attrs = self.attr_list(record)?;
        let number = convention(record.u64()?, call::INVOKE_EXPLICIT_TYPE, 0, record)?;
        let targets = record.take(2)?;
        let (sig, ty) = self.callee_and_args(Convention { attrs, number, tail: None }, record)?;
        targets.iter().try_for_each(|&target| self.push_block(target, record))?;
        Ok((Op::Invoke(sig), ty, Flags::NONE))
    }

    pub fn call_branch(&mut self, record: &mut Record) -> Result<Head> {
        let attrs = self.attr_list(record)?;
        let number = convention(record.u64()?, call::EXPLICIT_TYPE, call::CONVENTION_SHIFT, record)?;
        let (fallthrough, count) = (record.u64()?, record.u64()?);
        let indirect = record.take(count)?;
        let (sig, ty) = self.callee_and_args(Convention { attrs, number, tail: None }, record)?;
        [fallthrough].iter().chain(indirect).try_for_each(|&target| self.push_block(target, record))?;
        Ok((Op::CallBr(sig), ty, Flags::NONE))
    }

    #[inline]
    fn attr_list(&self, record: &mut Record) -> Result<AttrList> {
        Ok(record.pick_optional(&self.tables.attr_lists, "list of attributes")?.unwrap_or_default())
    }

    /// Reads from the function type to the end of the record, and returns the type of the result too.
    #[inline]
    fn callee_and_args(&mut self, convention: Convention, record: &mut Record) -> Result<(CallSig, Type)> {
        let (ctx, ty) = (self.ctx, self.ty(record)?);
        let Some(signature) = ctx.function_type(ty) else { return record.fail("a call must have a function type") };
        self.callee(ty, record)?;
        for &param in &signature.params {
            let arg =
                if param == Type::METADATA { self.metadata_operand(record)? } else { self.operand_of(param, record)? };
            self.push(arg, record);
        }
        while signature.variadic && !record.is_empty() {
            self.push_next(record)?;
        }
        let arg_count = self.operands.len() as u32 - 1;
        let known = if self.calls.has_bundles() { None } else { self.calls.sigs.get(&(convention, ty, arg_count)) };
        match known {
            Some(&sig) => Ok((sig, signature.result)),
            None => Ok((self.new_call_sig(convention, ty, arg_count, record)?, signature.result)),
        }
    }

    #[inline]
    fn callee(&mut self, signature: Type, record: &mut Record) -> Result<()> {
        let number = self.relative(record)?;
        match self.tables.callees.get(&number) {
            None => {}
            Some(&Callee::Upgraded(old_type, upgrade)) if old_type == signature => {
                self.calls.upgrades.push((self.next_inst(), upgrade))
            }
            Some(Callee::Upgraded(..)) => return record.fail("this call does not have the type of its intrinsic"),
            Some(Callee::DebugIntrinsic) => return record.fail("calls of 'llvm.dbg.*' are not supported in bitcode"),
        }
        let (value, ty) = match self.values.get(number as usize) {
            Some(entry) => (entry.value, entry.ty),
            None => (Value::PENDING, self.ty(record)?),
        };
        self.push(Operand { value, ty, number }, record);
        Ok(())
    }

    /// Describes a call, and takes the bundles that wait for it.
    #[inline(never)]
    fn new_call_sig(&mut self, convention: Convention, ty: Type, arg_count: u32, record: &Record) -> Result<CallSig> {
        if self.ctx.attr_list(convention.attrs).params.len() > arg_count as usize {
            return record.fail("this call has attributes for more arguments than it passes");
        }
        for operand in std::mem::take(&mut self.calls.bundle_operands) {
            self.push(operand, record);
        }
        let has_bundles = self.calls.has_bundles();
        let sig = self.ctx.intern_call_sig(CallSigData {
            calling_convention: convention.number,
            tail: convention.tail,
            bundles: std::mem::take(&mut self.calls.bundles).into(),
            ..CallSigData::new(ty, convention.attrs, arg_count)
        });
        if !has_bundles {
            self.calls.sigs.insert((convention, ty, arg_count), sig);
        }
        Ok(sig)
    }

    /// Rewrites the calls of intrinsics that were declared in an older form.
    pub fn upgrade_calls(&mut self) {
        for (call, upgrade) in self.calls.upgrades.drain(..) {
            upgrade::rewrite_call(self.ctx, &mut self.func, call, upgrade);
        }
    }
}

/// The calling convention in a field that has the bit `explicit_type`, and no other.
#[inline]
fn convention(packed: u64, explicit_type: u64, shift: u32, record: &Record) -> Result<u32> {
    if packed & !(call::CONVENTION_MASK << shift) != explicit_type {
        return record.fail("this kind of call is not supported");
    }
    Ok((packed >> shift & call::CONVENTION_MASK) as u32)
}
