//! Pointers as a base, a constant offset, and a sum of scaled indices.
//!
//! Every question about two pointers starts from this form, so it is computed once for each pointer, from that of the
//! pointer before it. The sum is taken modulo the index width, as `getelementptr` takes it.

pub(crate) mod location;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use memopt_ir::{
    AttrKind, BinOp, Block, CastOp, ConstKind, Flags, Function, GlobalKind, Intrinsic, Op, Type, Value, ValueKind,
};
use memopt_ir::{
    Gep,
    facts::{Interval, Ranges},
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::Effects;

/// An address with more indices than this becomes a base of its own, so that a chain of them stays linear.
const MAX_TERMS: usize = 6;
/// How many additions, multiplications and extensions of one index are looked through.
const MAX_INDEX_DEPTH: usize = 8;

/// Where a base pointer comes from, which decides what it can point to.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[non_exhaustive]
pub enum BaseKind {
    /// An `alloca`.
    Stack,
    /// The `noalias` result of a call.
    Fresh,
    /// A `noalias` or `byval` argument.
    ExclusiveArgument,
    /// A global variable or function.
    Global,
    /// `null` where that is no address, `undef` or `poison`.
    Nowhere,
    /// Any other argument or constant: it was there before the function's own objects.
    Incoming,
    /// Loaded, returned or made from an integer: it reaches one of the function's objects only if that has escaped.
    Escaped,
    /// A phi or select.
    Merge,
    /// Derived from other pointers in a way that is not followed.
    Opaque,
}

impl BaseKind {
    /// Whether the base is an object that is distinct from every other such base.
    #[inline]
    #[doc(hidden)]
    pub fn is_identified(self) -> bool {
        self <= Self::Global
    }

    /// Whether only this function can reach the object until it escapes.
    #[inline]
    pub fn is_local(self) -> bool {
        self <= Self::ExclusiveArgument
    }
}

/// How an index is brought to the index width.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Extension {
    /// By its sign, or not at all.
    Signed,
    /// With zeros.
    Unsigned,
}

/// One scaled index.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[non_exhaustive]
pub struct Term {
    /// The index.
    pub value: Value,
    /// How it is extended.
    pub extension: Extension,
    /// The bytes for each unit of the index.
    pub scale: i64,
}

impl Term {
    /// The values that the index can have once extended, for an access in `block`.
    pub(crate) fn range(&self, ranges: &Ranges, block: Option<Block>) -> Interval {
        match self.extension {
            Extension::Signed => ranges.signed(self.value, block),
            Extension::Unsigned => ranges.unsigned(self.value, block),
        }
    }
}

pub(crate) type TermList = SmallVec<[Term; 2]>;

/// An interned, sorted list of terms.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Terms(u32);

impl Terms {
    /// No terms.
    pub const NONE: Self = Self(0);
}

/// The address `base + offset + terms`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct Address {
    /// The pointer that it is based on.
    pub base: Value,
    /// What that pointer is.
    pub kind: BaseKind,
    /// The scaled indices.
    pub terms: Terms,
    /// The constant part, sign-extended from the index width.
    pub offset: i64,
    /// The index width, at most 64.
    pub(crate) width: u8,
    /// Whether the sum is the true distance from the base, with no wrapping.
    pub(crate) is_exact: bool,
}

/// What makes two addresses equal: their base, terms and offset.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct AddressKey(Value, Terms, i64);

impl Address {
    /// A key that is equal for addresses that are, as long as their values denote the same instances.
    #[inline]
    pub fn key(&self) -> AddressKey {
        AddressKey(self.base, self.terms, self.offset)
    }

    /// The offset from the base, if it is constant.
    #[inline]
    pub fn constant_offset(&self) -> Option<i64> {
        (self.terms == Terms::NONE).then_some(self.offset)
    }

    /// How many bytes past `origin` this address is, if they differ only by a constant.
    #[inline]
    pub fn distance_from(&self, origin: &Self) -> Option<i64> {
        (self.base == origin.base && self.terms == origin.terms)
            .then(|| self.wrap(self.offset.wrapping_sub(origin.offset)))
    }

    /// The address `bytes` further on.
    #[must_use]
    #[inline]
    pub fn plus(mut self, bytes: i64) -> Self {
        self.add_offset(bytes.into());
        self
    }

    #[inline]
    pub(crate) fn wrap(&self, offset: i64) -> i64 {
        offset << (64 - self.width) >> (64 - self.width)
    }

    #[inline]
    fn add_offset(&mut self, bytes: i128) {
        let sum = i128::from(self.offset).wrapping_add(bytes);
        self.offset = self.wrap(sum as i64);
        self.is_exact &= i128::from(self.offset) == sum;
    }
}

#[derive(Clone, Copy)]
struct Entry {
    address: Address,
    epoch: u32,
}

const PAGE_LENGTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Page {
    Arguments(u32),
    Constants(u32),
}

/// The page of `value`, and its place there.
#[inline]
fn page_of(value: Value) -> (Page, usize) {
    let (page, index): (fn(u32) -> Page, usize) = match value.kind() {
        ValueKind::Arg(arg) => (Page::Arguments, arg.index()),
        ValueKind::Const(constant) => (Page::Constants, constant.index()),
        ValueKind::Inst(_) | ValueKind::Block(_) => unreachable!("only arguments and constants are paged"),
    };
    (page((index / PAGE_LENGTH) as u32), index % PAGE_LENGTH)
}

/// The address of each pointer that has been asked about.
pub(crate) struct Addresses {
    /// By instruction: an index into `entries`, or 0.
    of_inst: Vec<u32>,
    entries: Vec<Entry>,
    /// The same for arguments and constants, in pages of neighbours: a function names few of the module's constants.
    of_other: FxHashMap<Page, [u32; PAGE_LENGTH]>,
    terms: IndexSet<TermList, FxBuildHasher>,
    /// An entry is valid only in the epoch that made it, since it relies on flags such as `nsw` and `inbounds`.
    epoch: u32,
    chain: Vec<(Value, Option<Gep>)>,
}

impl Default for Addresses {
    fn default() -> Self {
        let (of_inst, entries, of_other, chain) = Default::default();
        Self { of_inst, entries, of_other, terms: [TermList::new()].into_iter().collect(), epoch: 0, chain }
    }
}

impl Addresses {
    /// Forgets what relied on the flags of an instruction, some of which have been dropped.
    pub(crate) fn forget_flags(&mut self, op: Op) {
        self.epoch += u32::from(matches!(op, Op::Binary(_) | Op::Cast(_) | Op::Gep(_)));
    }

    #[inline]
    pub(crate) fn terms(&self, terms: Terms) -> &[Term] {
        &self.terms[terms.0 as usize]
    }

    /// An entry is stale once a value that it names has been replaced.
    #[inline(always)]
    fn cached(&self, func: &Function, pointer: Value) -> Option<Address> {
        let Some(inst) = pointer.as_inst() else {
            let (page, place) = page_of(pointer);
            return Some(self.entries[self.of_other.get(&page)?[place].checked_sub(1)? as usize].address);
        };
        let Entry { address, epoch } = self.entries[self.of_inst.get(inst.index())?.checked_sub(1)? as usize];
        let is_live =
            |value: Value| value.as_inst().is_none_or(|inst| func.is_live(inst) && func.replacement(inst).is_none());
        let has_live_terms = || self.terms(address.terms).iter().all(|term| is_live(term.value));
        (epoch == self.epoch && is_live(address.base) && (address.terms == Terms::NONE || has_live_terms()))
            .then_some(address)
    }

    fn remember(&mut self, func: &Function, pointer: Value, address: Address) {
        self.entries.push(Entry { address, epoch: self.epoch });
        let Some(inst) = pointer.as_inst() else {
            let (page, place) = page_of(pointer);
            self.of_other.entry(page).or_default()[place] = self.entries.len() as u32;
            return;
        };
        if self.of_inst.len() <= inst.index() {
            self.entries.reserve((func.inst_capacity() - self.of_inst.len()) / 3);
            self.of_inst.resize(func.inst_capacity(), 0);
        }
        self.of_inst[inst.index()] = self.entries.len() as u32;
    }

    /// The address of a pointer in reachable code, where no chain of offsets is cyclic.
    #[inline]
    pub(crate) fn of(&mut self, effects: Effects, pointer: Value) -> Address {
        self.cached(effects.func, pointer).unwrap_or_else(|| self.compute(effects, pointer))
    }

    #[inline(never)]
    fn compute(&mut self, effects: Effects, mut pointer: Value) -> Address {
        let Effects { ctx, func, .. } = effects;
        let mut address = loop {
            if let Some(gep) = Gep::of(ctx, func, pointer) {
                let next = gep.operands[0];
                self.chain.push((std::mem::replace(&mut pointer, next), Some(gep)));
            } else if let Some(same) = same_pointer(effects, pointer) {
                self.chain.push((std::mem::replace(&mut pointer, same), None));
            } else {
                let address = base_address(effects, pointer, classify(effects, pointer));
                self.remember(func, pointer, address);
                break address;
            }
            if let Some(known) = self.cached(func, pointer) {
                break known;
            }
        };
        while let Some((pointer, gep)) = self.chain.pop() {
            if let Some(gep) = gep {
                address = self
                    .step(effects, address, &gep)
                    .unwrap_or_else(|| base_address(effects, pointer, BaseKind::Opaque));
            }
            self.remember(func, pointer, address);
        }
        address
    }

    fn step(&mut self, effects: Effects, from: Address, gep: &Gep) -> Option<Address> {
        let mut sum = Sum { address: from, added: TermList::new() };
        sum.address.is_exact &= gep.flags.contains(Flags::INBOUNDS);
        gep.steps(effects.ctx, |index, bytes| {
            let scale = i64::try_from(bytes).ok()?;
            match index {
                Some(value) => sum.add(effects, Term { value, extension: Extension::Signed, scale }),
                None => {
                    sum.address.add_offset(scale.into());
                    Some(())
                }
            }
        })?;
        self.finish(sum)
    }

    fn finish(&mut self, Sum { mut address, added }: Sum) -> Option<Address> {
        if !added.is_empty() {
            let mut terms: TermList = self.terms(address.terms).into();
            for term in added {
                address.is_exact &= add_term(&address, &mut terms, term);
            }
            if terms.len() > MAX_TERMS {
                return None;
            }
            terms.sort_unstable();
            address.terms = Terms(self.terms.insert_full(terms).0 as u32);
        }
        Some(address)
    }

    /// `address` with its base and indices replaced as `substitute` says.
    pub(crate) fn substitute(
        &mut self,
        effects: Effects,
        address: Address,
        substitute: impl Fn(Value) -> Value,
    ) -> Option<Address> {
        let mut sum = Sum { address: self.of(effects, substitute(address.base)), added: TermList::new() };
        sum.address.is_exact &= address.is_exact;
        sum.address.add_offset(address.offset.into());
        for &term in self.terms(address.terms) {
            sum.add(effects, Term { value: substitute(term.value), ..term })?;
        }
        self.finish(sum)
    }

    /// The address that is as far from `to` as `address` is from `from`, which has the same base.
    pub(crate) fn rebase(&mut self, address: Address, from: Address, to: Address) -> Option<Address> {
        let negated = self.terms(from.terms).iter().map(|&term| Term { scale: term.scale.wrapping_neg(), ..term });
        let added = self.terms(address.terms).iter().copied().chain(negated).collect();
        let mut sum = Sum { address: to, added };
        sum.address.is_exact &= address.is_exact && from.is_exact;
        sum.address.add_offset(i128::from(address.offset) - i128::from(from.offset));
        self.finish(sum).filter(|_| address.width == to.width)
    }
}

/// Adds `term` to a list, where it may cancel another. False if its scale wraps.
pub(crate) fn add_term(address: &Address, terms: &mut TermList, term: Term) -> bool {
    let same = terms.iter().position(|other| (other.value, other.extension) == (term.value, term.extension));
    let sum = i128::from(term.scale) + same.map_or(0, |place| i128::from(terms.remove(place).scale));
    let scale = address.wrap(sum as i64);
    terms.extend((scale != 0).then_some(Term { scale, ..term }));
    i128::from(scale) == sum
}

/// An address being added to.
struct Sum {
    address: Address,
    added: TermList,
}

impl Sum {
    /// Adds a scaled index, moving the constants of its arithmetic into the offset and the scale.
    ///
    /// At the index width every operation wraps as the sum does. A narrower one is looked through only if a flag rules
    /// out wrapping: `zext (add i8 %i, 100)` is not `zext %i + 100` when `%i` is 200.
    fn add(&mut self, Effects { ctx, func, .. }: Effects, mut term: Term) -> Option<()> {
        let width = u32::from(self.address.width);
        let extended = |value: Value, extension| match extension {
            Extension::Signed => ctx.as_i64(value).map(i128::from),
            Extension::Unsigned => ctx.as_u64(value).map(i128::from),
        };
        for _ in 0..MAX_INDEX_DEPTH {
            if let Some(constant) = extended(term.value, term.extension) {
                self.address.add_offset(constant.wrapping_mul(term.scale.into()));
                return Some(());
            }
            let bits = ctx.int_bits(func.type_of(ctx, term.value)).filter(|&bits| bits <= width)?;
            let Some((inst, op)) = func.def(term.value) else { break };
            let flags = func.flags(inst);
            let needed = if term.extension == Extension::Signed { Flags::NSW } else { Flags::NUW };
            match op {
                Op::Cast(CastOp::SExt) if term.extension == Extension::Signed => {}
                Op::Cast(CastOp::ZExt) if flags.contains(Flags::NNEG) => term.extension = Extension::Signed,
                Op::Cast(CastOp::ZExt) => term.extension = Extension::Unsigned,
                Op::Cast(CastOp::Trunc)
                    if flags.contains(needed)
                        && ctx.int_bits(func.type_of(ctx, func.operand(inst, 0))) <= Some(width) =>
                {
                    term.extension = Extension::Signed
                }
                Op::Binary(op) => {
                    let Some(constant) = extended(func.operand(inst, 1), term.extension) else { break };
                    let never_wraps = flags.intersects(needed | Flags::DISJOINT);
                    let (addend, factor) = match op {
                        _ if !never_wraps && bits < width => break,
                        BinOp::Add => (constant, 1),
                        BinOp::Or if never_wraps => (constant, 1),
                        BinOp::Sub => (-constant, 1),
                        BinOp::Mul => (0, constant),
                        BinOp::Shl if (0..i128::from(bits) - 1).contains(&constant) => (0, 1 << constant),
                        _ => break,
                    };
                    self.address.add_offset(addend.wrapping_mul(term.scale.into()));
                    let scale = factor.wrapping_mul(term.scale.into());
                    term.scale = scale as i64;
                    self.address.is_exact &= never_wraps && i128::from(term.scale) == scale;
                }
                _ => break,
            }
            term.value = func.operand(inst, 0);
        }
        self.added.push(term);
        Some(())
    }
}

fn base_address(Effects { ctx, func, .. }: Effects, base: Value, kind: BaseKind) -> Address {
    let width = ctx.index_bits(func.type_of(ctx, base)).clamp(1, 64) as u8;
    Address { base, kind, terms: Terms::NONE, offset: 0, width, is_exact: true }
}

/// Another value that is certain to be the same pointer as `pointer`, with the same provenance.
fn same_pointer(effects: Effects, pointer: Value) -> Option<Value> {
    let Effects { ctx, func, .. } = effects;
    let same = match func.def(pointer) {
        Some((inst, Op::Cast(CastOp::BitCast))) => func.operand(inst, 0),
        Some((inst, Op::Call(_) | Op::Invoke(_))) => {
            let call = effects.call(inst);
            match call.intrinsic {
                Some(Intrinsic::ThreadLocalAddress) if !effects.is_unsplit_coroutine() => call.args[0],
                _ => call.args[call.find_arg(AttrKind::Returned)?],
            }
        }
        Some(_) => return None,
        None => {
            let data = ctx.global(ctx.as_global(pointer)?);
            let GlobalKind::Alias(target) = data.kind else { return None };
            (!data.is_interposable()).then_some(target)?.into()
        }
    };
    (func.type_of(ctx, same) == func.type_of(ctx, pointer)).then_some(same)
}

fn classify(effects: Effects, base: Value) -> BaseKind {
    let Effects { ctx, func, .. } = effects;
    match base.kind() {
        ValueKind::Inst(inst) => match func.op(inst) {
            Op::Alloca { .. } => BaseKind::Stack,
            Op::Phi | Op::Select => BaseKind::Merge,
            Op::Call(_) | Op::Invoke(_) => {
                let is_fresh = effects.call(inst).result_has(AttrKind::NoAlias) || effects.allocation(inst).is_some();
                if is_fresh { BaseKind::Fresh } else { BaseKind::Escaped }
            }
            // Putting a pointer in an aggregate or a vector counts as an escape.
            Op::Load(_) | Op::Cast(CastOp::IntToPtr) | Op::ExtractValue(_) | Op::ExtractElement | Op::AtomicRmw(..) => {
                BaseKind::Escaped
            }
            _ => BaseKind::Opaque,
        },
        ValueKind::Arg(arg) => {
            let attrs = func.arg_attrs(ctx, arg);
            // While a coroutine is suspended its caller runs, and may use its own pointers again.
            let is_exclusive =
                attrs.has(AttrKind::NoAlias) && !effects.is_unsplit_coroutine() || attrs.has(AttrKind::ByVal);
            if is_exclusive { BaseKind::ExclusiveArgument } else { BaseKind::Incoming }
        }
        _ => match ctx.const_kind(base) {
            Some(ConstKind::Global(global)) => match ctx.global(*global).kind {
                GlobalKind::Variable(_) | GlobalKind::Function(_) => BaseKind::Global,
                _ => BaseKind::Incoming,
            },
            Some(ConstKind::Undef | ConstKind::Poison) => BaseKind::Nowhere,
            Some(ConstKind::Zero) if func.type_of(ctx, base) == Type::PTR && !effects.is_null_valid() => {
                BaseKind::Nowhere
            }
            _ => BaseKind::Incoming,
        },
    }
}
