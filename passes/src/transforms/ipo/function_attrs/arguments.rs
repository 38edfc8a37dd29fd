//! What a function does with one pointer argument: which bytes it touches, and what it gives away.

use std::cell::OnceCell;
use std::ops::Range;

use memopt_ir::cfg::{Cfg, Flow};
use memopt_ir::facts::{Interval, Ranges};
use memopt_ir::{
    Arg, Attr, AttrKind, AttrSetData, Call, CaptureInfo, Captures, Context, Function, Gep, Inst, MemoryKind, ModRef,
    Op, Use, Value,
};
use memopt_memssa::{ArgumentSummary, ByteSet, Effects, UseEffect};
use rustc_hash::FxHashSet;

use super::initializes::{self, Event};

/// Each range costs an alias query at each call. More are replaced by the one range that holds them all.
const MAX_RANGES: usize = 8;
/// Offsets and sizes up to this can be added without overflow, and do not wrap at any usual index width.
const MAX_OFFSET: i64 = 1 << 28;
/// Many arguments can flow into one web of phis. This many steps for each instruction keep all walks linear.
const STEPS_PER_INST: usize = 16;

pub(super) struct ArgumentUse {
    pub(super) effects: ModRef,
    pub(super) captures: CaptureInfo,
    pub(super) bytes: ArgumentSummary,
    pub(super) initializes: ByteSet,
}

impl ArgumentUse {
    pub(super) fn unused() -> Self {
        let bytes = ArgumentSummary { reads: Some(ByteSet::default()), writes: Some(ByteSet::default()) };
        Self { effects: ModRef::NONE, captures: CaptureInfo::NONE, bytes, initializes: ByteSet::default() }
    }

    /// Leaves later passes free to write what the function reads of an argument with `attrs`, if that is its to spoil.
    /// Coalescing works in the argument in place of a copy of it.
    pub(super) fn allow_reuse(&mut self, attrs: &AttrSetData) {
        let is_owned = attrs.has(AttrKind::DeadOnReturn);
        if attrs.has(AttrKind::Writable) && (is_owned || attrs.has(AttrKind::DeadOnUnwind) && self.effects.may_write())
        {
            match self.bytes.reads.clone() {
                Some(reads) => reads.ranges().for_each(|range| self.touch(ModRef::MOD, Some(range))),
                None => self.touch(ModRef::MOD, None),
            }
            self.effects |= if is_owned { ModRef::BOTH } else { ModRef::NONE };
        }
    }

    /// Notes an access to `range`, or to any bytes.
    fn touch(&mut self, effects: ModRef, range: Option<Range<i64>>) {
        self.effects |= effects;
        for (effect, bytes) in [(ModRef::REF, &mut self.bytes.reads), (ModRef::MOD, &mut self.bytes.writes)] {
            if effects.contains(effect) {
                *bytes = bytes.take().zip(range.clone()).map(|(mut bytes, range)| {
                    bytes.insert(range);
                    bytes.hull().filter(|_| bytes.ranges().len() > MAX_RANGES).map_or(bytes, ByteSet::of)
                });
            }
        }
    }
}

/// Whether `arg` is a pointer that the caller passes as it is.
pub(super) fn is_plain_pointer(ctx: &Context, func: &Function, arg: Arg) -> bool {
    let is_special = |kind| func.arg_attrs(ctx, arg).has(kind);
    ctx.is_pointer(func.type_of(ctx, arg.into()))
        && ![AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError]
            .into_iter()
            .any(is_special)
}

/// The least and the greatest distance of a pointer from the argument, if those are known.
type Offsets = Option<[i64; 2]>;

const START: Offsets = Some([0, 0]);

/// The bytes that `range` may be, when it is counted from one of `offsets`.
fn shifted(range: Range<i64>, offsets: Offsets) -> Option<Range<i64>> {
    let shift = |end: i64, by: i64| end.checked_add(by).filter(|end| (-MAX_OFFSET..MAX_OFFSET).contains(end));
    Some(shift(range.start, offsets?[0])?..shift(range.end, offsets?[1])?)
}

fn sized(bytes: Option<u64>, offsets: Offsets) -> Option<Range<i64>> {
    shifted(0..bytes?.try_into().ok()?, offsets)
}

fn is_exact(offsets: Offsets) -> bool {
    offsets.is_some_and(|[least, greatest]| least == greatest)
}

pub(super) struct Walker<'a> {
    effects: Effects<'a>,
    cfg: &'a Cfg,
    /// What the function does through pointers of unknown origin.
    unknown: ModRef,
    can_initialize: bool,
    steps_left: usize,
    found: ArgumentUse,
    events: Vec<(Inst, Event)>,
    pending: Vec<(Value, Offsets)>,
    /// The argument that is being followed.
    arg: Option<Arg>,
    /// For the branches that bound an index.
    flow: OnceCell<Flow>,
    merges: FxHashSet<Inst>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(
        effects: Effects<'a>,
        cfg: &'a Cfg,
        unknown: ModRef,
        can_initialize: bool,
        inst_count: usize,
    ) -> Self {
        let (events, pending, merges) = Default::default();
        let steps_left = STEPS_PER_INST * (inst_count + effects.func.args().len());
        Self {
            effects,
            cfg,
            unknown,
            can_initialize,
            steps_left,
            found: ArgumentUse::unused(),
            events,
            pending,
            arg: None,
            flow: OnceCell::new(),
            merges,
        }
    }

    /// What is done with `arg`, whose first `fresh_bytes` no caller needs to be kept.
    pub(super) fn walk(&mut self, arg: Arg, fresh_bytes: u64) -> ArgumentUse {
        let func = self.effects.func;
        self.events.clear();
        self.merges.clear();
        self.arg = Some(arg);
        self.pending.push((arg.into(), START));
        while let Some((pointer, offset)) = self.pending.pop() {
            for slot in func.uses(pointer).filter(|&slot| self.cfg.is_reachable(func.block_of(func.user(slot)))) {
                if !self.spend(1) {
                    self.found.captures = CaptureInfo::ALL;
                    self.found.touch(ModRef::BOTH, None);
                    break;
                }
                self.visit(slot, offset, pointer == arg.into());
            }
        }
        let mut found = std::mem::replace(&mut self.found, ArgumentUse::unused());
        let (attrs, kept) = (func.arg_attrs(self.effects.ctx, arg), found.captures.otherwise);
        // `writable` lets passes load bytes and store them back. Under `initializes` that would store poison, which a
        // caller could see after an unwind.
        let may_write_back =
            attrs.has(AttrKind::Writable) && !attrs.has(AttrKind::DeadOnUnwind) && !attrs.has(AttrKind::DeadOnReturn);
        found.captures.by_return |= kept;
        if kept.intersects(Captures::PROVENANCE) {
            found.touch(
                if kept.contains(Captures::PROVENANCE) { self.unknown } else { self.unknown & ModRef::REF },
                None,
            );
        } else if self.can_initialize
            && !may_write_back
            && found.effects.may_write()
            && self.spend(self.cfg.reverse_postorder().len())
        {
            let fresh = sized(Some(fresh_bytes), START).unwrap_or(0..0);
            found.initializes = initializes::find(func, self.cfg, &mut self.events, fresh);
        }
        // By the attribute, the bytes that a path has not set are overwritten as it returns.
        let declared = match attrs.get(AttrKind::Initializes) {
            Some(Attr::Initializes(ranges)) => &**ranges,
            _ => &[],
        };
        for range in found.initializes.clone().ranges().chain(declared.iter().map(|&(start, end)| start..end)) {
            found.touch(ModRef::MOD, shifted(range, START));
        }
        found
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left.checked_sub(steps).map(|left| self.steps_left = left).is_some()
    }

    fn derive(&mut self, result: Inst) {
        if self.merges.insert(result) {
            self.pending.push((result.into(), None));
        }
    }

    /// Notes an access that is not certain to be a plain write of all of `range`.
    fn touch(&mut self, inst: Inst, effects: ModRef, range: Option<Range<i64>>) {
        self.events.extend((effects != ModRef::NONE).then(|| (inst, Event::needing(range.clone()))));
        self.found.touch(effects, range);
    }

    fn overwrite(&mut self, inst: Inst, range: Option<Range<i64>>, offset: Offsets) {
        self.events.extend(range.clone().filter(|_| is_exact(offset)).map(|range| (inst, Event::Overwrites(range))));
        self.found.touch(ModRef::MOD, range);
    }

    /// The offsets of `gep`, given those of its pointer.
    fn advanced(&self, gep: Inst, offsets: Offsets) -> Offsets {
        let (Effects { ctx, func, .. }, [least, greatest]) = (self.effects, offsets?);
        let mut sum = Interval { low: least.into(), high: greatest.into() };
        let bits = ctx.index_bits(func.type_of(ctx, func.operand(gep, 0)));
        Gep::of(ctx, func, gep.into())?.steps(ctx, |index, stride| {
            let range = match index {
                None => Interval::single(1),
                Some(index) if let Some(constant) = ctx.as_i64(index) => Interval::single(constant.into()),
                Some(index) => {
                    ctx.int_bits(func.type_of(ctx, index)).filter(|&width| width <= bits)?;
                    let flow = Some(self.flow.get_or_init(|| Flow::new(func)));
                    Ranges { ctx, func, flow }.signed(index, Some(func.block_of(gep)))
                }
            };
            sum = sum.plus(range.times(stride.into()));
            Interval::signed(bits.min(32)).contains(sum).then_some(())
        })?;
        Some([sum.low as i64, sum.high as i64])
    }

    fn visit(&mut self, slot: Use, offset: Offsets, is_argument: bool) {
        let Effects { ctx, func, .. } = self.effects;
        let (user, position) = (func.user(slot), func.use_position(slot));
        let UseEffect { mut captures, derives, .. } = self.effects.use_effect(slot, is_argument);
        let bytes_of = |value| sized(ctx.store_bytes(func.type_of(ctx, value)), offset);
        let named = || self.effects.behavior(user).memory.on(MemoryKind::Argument);
        match (func.op(user), position) {
            (Op::Gep(_), _) if derives => self.pending.push((user.into(), self.advanced(user, offset))),
            _ if derives => self.derive(user),
            (Op::Ret, _) => self.found.captures.by_return = Captures::ALL,
            (Op::Store(access), 1) if access.is_simple() => {
                self.overwrite(user, bytes_of(func.operand(user, 0)), offset)
            }
            (Op::Store(_), 1) => self.touch(user, named(), bytes_of(func.operand(user, 0))),
            (Op::Load(_), _) => self.touch(user, named(), bytes_of(user.into())),
            (Op::AtomicRmw(..) | Op::CmpXchg { .. }, 0) => self.touch(user, named(), bytes_of(func.operand(user, 1))),
            (Op::VaArg, _) => self.touch(user, ModRef::BOTH, None),
            (Op::Call(_) | Op::Invoke(_) | Op::CallBr(_), 0) => self.touch(user, ModRef::REF, None),
            _ if let Some(call) = func.as_call(ctx, user).filter(|call| position <= call.args.len()) => {
                self.pass(&call, position - 1, named(), offset);
                let info = self.effects.arg_captures(&call, position - 1);
                if info.by_return != info.otherwise
                    && captures != Captures::NONE
                    && ctx.is_pointer(func.inst_type(user))
                {
                    captures = info.otherwise;
                    self.derive(user);
                }
            }
            _ => {}
        }
        self.found.captures.otherwise |= captures;
    }

    fn pass(&mut self, call: &Call, position: usize, on_arguments: ModRef, offset: Offsets) {
        let Effects { ctx, func, facts } = self.effects;
        if let Some(transfer) = func.as_mem_intrinsic(ctx, call.inst).filter(|transfer| !transfer.volatile) {
            let range = sized(ctx.as_u64(transfer.length), offset);
            return if position == 0 {
                self.overwrite(call.inst, range, offset)
            } else {
                self.touch(call.inst, ModRef::REF, range)
            };
        }
        let effects = self.effects.arg_effects(call, position, on_arguments);
        // By induction, a call that hands the argument on to this same function touches no new bytes.
        let is_same_argument = offset == START && self.arg.is_some_and(|arg| arg.as_u32() as usize == position);
        if is_same_argument && call.target == Some(func.global()) && call.sig.bundles.is_empty() {
            self.found.effects |= effects;
            return self.events.push((call.inst, Event::needing(None)));
        }
        let mut initialized = ByteSet::default();
        if let (Op::Call(_), Some(Attr::Initializes(ranges))) =
            (func.op(call.inst), call.arg_attr(position, AttrKind::Initializes))
            && !call.arg_has(position, AttrKind::ByVal)
            && is_exact(offset)
        {
            ranges
                .iter()
                .filter_map(|&(start, end)| shifted(start..end, offset))
                .for_each(|range| initialized.insert(range));
        }
        let first_event = self.events.len();
        let summary = call
            .target
            .and_then(|callee| facts.argument_summary(callee, position))
            .filter(|_| call.sig.bundles.is_empty());
        let sides = [
            (ModRef::REF, summary.map(|summary| &summary.reads)),
            (ModRef::MOD, summary.map(|summary| &summary.writes)),
        ];
        for (effect, bytes) in sides.into_iter().filter(|side| effects.contains(side.0)) {
            match bytes.and_then(Option::as_ref) {
                Some(bytes) => bytes.ranges().for_each(|range| self.touch(call.inst, effect, shifted(range, offset))),
                None => self.touch(call.inst, effect, None),
            }
        }
        for range in initialized.ranges() {
            self.events[first_event..].iter_mut().for_each(|event| event.1.spare(range.clone()));
            self.events.push((call.inst, Event::Overwrites(range)));
        }
    }
}
