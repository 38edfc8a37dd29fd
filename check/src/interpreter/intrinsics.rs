//! The intrinsics. They are told apart by name here, and not by the optimizer's table.

use memopt_ir::{BinOp, CastOp, ConstKind, Flags, Op, Ordering, Type};

use super::calls::CallSite;
use super::outside::{Bounds, Sort};
use super::{Event, Machine, Ordered};
use crate::memory::bytes::{Byte, assemble};
use crate::memory::{Life, Request, Site};
use crate::values::float::{self, Format, Operation};
use crate::values::{Number, Result, Scalar, State, Stop, Val, integer, undefined, unsupported};

/// `name` without the types that are mangled into it.
fn stem(name: &str) -> &str {
    let is_type = |part: &str| {
        part.starts_with("sl_")
            || part.starts_with("s_")
            || part.contains(|c: char| c.is_ascii_digit())
                && !["exp2", "log2", "log10", "exp10", "atan2"].contains(&part)
    };
    let length: usize = name.split('.').take_while(|part| !is_type(part)).map(|part| part.len() + 1).sum();
    &name[..length.saturating_sub(1)]
}

/// What `llvm.stacksave` gives is this plus a place in the frame's list of saved stacks.
const SAVED_STACK: u64 = 0x57ac_0000;

/// Whether `value` is a result of `llvm.stacksave`, whose bits mean nothing to the program.
pub(crate) fn is_saved_stack(value: &Scalar) -> bool {
    value.state == State::Frozen && value.bits.low() >> 16 == SAVED_STACK >> 16
}

impl<'m> Machine<'m> {
    pub(super) fn call_intrinsic(&mut self, full_name: &str, site: CallSite<'m>) -> Result<Option<Event>> {
        let (name, (func, inst)) = (stem(full_name), self.place());
        let arg = |position: usize| site.args[position].0.lane(0);
        let result = match name {
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => return self.transfer(name, &site),
            "lifetime.start" | "lifetime.end" => {
                if let Some(id) = self.memory.object_of(arg(0)).filter(|&id| {
                    matches!(self.memory.objects[id].site, Site::Stack(..))
                        && self.memory.objects[id].life != Life::Ended
                }) {
                    self.memory.set_lifetime(id, if name == "lifetime.start" { Life::Alive } else { Life::Dormant });
                    if self.watcher.is_some() {
                        self.report_touch(id, &self.memory.start_of(id), Request::write(self.memory.objects[id].size));
                    }
                }
                Val::NOTHING
            }
            "invariant.start" | "invariant.end" => {
                let (size, address) = (arg(site.args.len() - 2).bits.low(), arg(site.args.len() - 1).bits.low());
                let range = address..address + if size == u64::MAX { 1 } else { size.min(1 << 32) };
                if name == "invariant.start" {
                    self.memory.start_invariant(range)
                } else {
                    self.memory.end_invariant(range)
                }
                Scalar::ZERO.into()
            }
            "assume" => {
                if arg(0).require("an assumption")?.is_zero() {
                    return undefined("an assumption is false");
                }
                self.assume_bundles(&site)?;
                Val::NOTHING
            }
            "experimental.noalias.scope.decl" => {
                if let Some(&ConstKind::Metadata(list)) = self.ctx.const_kind(site.call.args[0]) {
                    self.memory.declare_scopes(self.ctx, list);
                }
                Val::NOTHING
            }
            "stacksave" => {
                let (count, saved) = (self.frame().slots.len(), &mut self.frame_mut().saved_stacks);
                saved.extend((saved.last() != Some(&count)).then_some(count));
                let bits = SAVED_STACK + saved.len() as u64 - 1;
                Scalar { state: State::Frozen, ..Scalar::pointer(bits, Default::default()) }.into()
            }
            "stackrestore" => {
                let place = arg(0).require("a saved stack")?.low().wrapping_sub(SAVED_STACK) as usize;
                let frame = self.frame();
                let Some(&kept) = frame.saved_stacks.get(place).filter(|&&kept| kept <= frame.slots.len()) else {
                    return crate::values::undefined("a stack is restored that is not saved");
                };
                self.frame_mut().slots.split_off(kept).into_iter().for_each(|slot| self.memory.end_life(slot));
                Val::NOTHING
            }
            "va_start" | "va_copy"
                if site.call.sig.tail == Some(memopt_ir::TailKind::Tail) && self.outside.is_some() =>
            {
                return crate::values::unsupported("a `tail` call that sets up variable arguments");
            }
            "experimental.convergence.entry" | "experimental.convergence.anchor" | "experimental.convergence.loop" => {
                Scalar::ZERO.into()
            }
            "va_start" | "va_copy" if !site.attrs.param(0).promise(0).allowed.may_write() => {
                return undefined("write through a `readnone` or `readonly` argument");
            }
            "va_start" => self.start_list(arg(0)).map(|()| Val::NOTHING)?,
            "va_copy" => self.copy_list(arg(0), arg(1)).map(|()| Val::NOTHING)?,
            "trap" | "ubsantrap" | "debugtrap" => return self.diverge().map(|()| Some(Event::Exited(None))),
            "va_end" | "donothing" | "sideeffect" | "pseudoprobe" | "prefetch" | "fake.use" | "var.annotation"
            | "localescape" | "gcroot" => Val::NOTHING,
            "expect" | "expect.with.probability" | "launder.invariant.group" | "strip.invariant.group" => {
                site.args[0].0.clone()
            }
            "threadlocal.address" | "ptr.annotation" | "annotation" | "ssa.copy" | "arithmetic.fence" => {
                site.args[0].0.clone()
            }
            "eh.typeid.for" => Scalar::new(self.type_id(arg(0))).into(),
            // The answer depends on how far the optimizer has got.
            "is.constant" | "objectsize" if self.freedom.is_covering() => {
                Scalar { state: State::Frozen, ..Scalar::undef(self.sort(site.result)?.width()) }.into()
            }
            "is.constant" => Scalar::ZERO.into(),
            "objectsize" => {
                Scalar::new(Number::mask(if arg(1).bits.is_zero() { self.sort(site.result)?.width() } else { 0 }))
                    .into()
            }
            "masked.load" | "masked.store" | "masked.gather" | "masked.scatter" => self.masked_access(name, &site)?,
            "load.relative" => {
                let offset = self.load(&arg(0).at(arg(0).bits.low().wrapping_add(arg(1).bits.low())), Type::I32)?;
                let address =
                    arg(0).bits.low().wrapping_add(offset.scalar().require("a relative offset")?.signed(32).low());
                Scalar::pointer(address, crate::values::Provenance::ANY).into()
            }
            _ => match self.compute_intrinsic(name, func.flags(inst), site.result, &site.args)? {
                Some(result) => result,
                None if self.outside.is_some() && is_opaque(name) => {
                    return self.call_unknown(Ok([b"llvm.", full_name.as_bytes()].concat()), site, false, false);
                }
                None => return unsupported(format!("the intrinsic `llvm.{full_name}`")),
            },
        };
        let result = self.constrain(result, site.result, &site.attrs.result().bounds(), "a result")?;
        self.complete(result)
    }

    fn assume_bundles(&mut self, site: &CallSite) -> Result<()> {
        let func = self.place().0;
        let mut operands = &func.operands(site.call.inst)[2..];
        for &(tag, count) in &site.call.sig.bundles {
            let (own, rest) = operands.split_at(count as usize);
            operands = rest;
            let values: Vec<Val> = own.iter().map(|&operand| self.value(operand)).collect::<Result<_>>()?;
            let number = |position: usize| values.get(position).map_or(0, |value| value.lane(0).bits.low());
            let defined = Bounds { is_noundef: true, ..Bounds::default() };
            let bounds = match self.ctx.symbol(tag) {
                b"nonnull" => Bounds { is_nonnull: true, ..defined },
                b"align" if own.len() == 2 && number(1).is_power_of_two() => Bounds { align: number(1), ..defined },
                b"dereferenceable" => Bounds { dereferenceable: number(1), ..defined },
                b"noundef" => defined,
                b"ignore" | b"cold" => continue,
                _ if self.freedom.is_covering() => return unsupported("this operand bundle of `llvm.assume`"),
                _ => continue,
            };
            self.constrain(values[0].clone(), func.type_of(self.ctx, own[0]), &bounds, "an assumed value")?;
        }
        Ok(())
    }

    /// A memset, memcpy or memmove.
    fn transfer(&mut self, name: &str, site: &CallSite) -> Result<Option<Event>> {
        let arg = |position: usize| site.args[position].0.scalar();
        let (length, is_volatile) = (self.count(arg(2), "the length of a copy or memset")?, !arg(3).bits.is_zero());
        let is_own_slot = |position| {
            let object = self.memory.object_of(arg(position)).map(|id| &self.memory.objects[id]);
            object.is_some_and(|it| matches!(it.site, Site::Stack(.., serial) if serial == self.frame().serial))
        };
        if length > 0 && site.call.sig.tail == Some(memopt_ir::TailKind::Tail) && (0..2).any(is_own_slot) {
            return undefined("a copy or memset touches a slot of the function that made it a `tail` call");
        }
        let ordered = Ordered {
            pointer: Some(arg(0).clone()),
            length,
            is_write: true,
            is_volatile,
            ordering: Ordering::NotAtomic,
        };
        if is_volatile && self.must_announce() {
            return Ok(Some(Event::Before(ordered)));
        }
        let tags = self.place().0.attachments(site.call.inst);
        if name.starts_with("memset") {
            let byte = Byte::part_of(&self.plain(arg(1), 8), 0);
            (length > 0)
                .then(|| self.write(arg(0), Request::write(length).with_tags(tags), std::iter::repeat(byte)))
                .transpose()?;
        } else {
            self.copy(arg(0), arg(1), Request::read(length).with_tags(tags), name == "memmove")?;
        }
        self.complete(Val::NOTHING)?;
        Ok((is_volatile && self.outside.is_some()).then_some(Event::After(ordered)))
    }

    pub(super) fn copy(&mut self, dest: &Scalar, source: &Scalar, request: Request, may_overlap: bool) -> Result<()> {
        if request.length == 0 {
            return Ok(());
        }
        let bytes = self.read(source, request)?;
        let distance = dest.bits.low().abs_diff(source.bits.low());
        if !may_overlap && (1..request.length).contains(&distance) && dest.is_known() {
            return undefined("the two sides of a memcpy overlap");
        }
        self.write(dest, Request { is_write: true, ..request }, bytes)
    }

    fn masked_access(&mut self, name: &str, site: &CallSite) -> Result<Val> {
        let is_load = matches!(name, "masked.load" | "masked.gather");
        let (pointers, mask, (values, ty)) = if is_load { (0, 1, &site.args[2]) } else { (1, 2, &site.args[0]) };
        let (pointers, mask, element) = (&site.args[pointers].0, &site.args[mask].0, self.ctx.scalar_type(*ty));
        let stride = if matches!(pointers, Val::Scalar(_)) { self.size_of(element)? } else { 0 };
        let mut lanes = values.members().to_vec();
        for (index, lane) in lanes.iter_mut().enumerate() {
            if !mask.lane(index).require("a mask")?.is_zero() {
                let pointer = pointers.lane(index);
                let pointer = pointer.at(pointer.require("the address of an access")?.low() + stride * index as u64);
                if is_load { *lane = self.load(&pointer, element)? } else { self.store(&pointer, element, lane)? }
            }
        }
        Ok(if is_load { Val::List(lanes.into()) } else { Val::NOTHING })
    }

    /// The result of an intrinsic that only computes, if `name` is one.
    pub(super) fn compute_intrinsic(
        &mut self,
        name: &str,
        flags: Flags,
        ty: Type,
        args: &[(Val, Type)],
    ) -> Result<Option<Val>> {
        let Some(Ok(sort)) =
            args.last().filter(|_| name.starts_with("vector.reduce.")).or(args.first()).map(|arg| self.sort(arg.1))
        else {
            return Ok(None);
        };
        let (width, first, second) = (sort.width(), &args[0].0, &args[args.len().min(2) - 1].0);
        if let Some(operation) = name.strip_prefix("vector.reduce.") {
            return self.reduce(operation, flags, ty, args);
        } else if let Some(operation) = name.strip_suffix(".with.overflow") {
            let op = BinOp::from_keyword(&operation.as_bytes()[1..]).expect("it is add, sub or mul");
            let checked = if operation.starts_with('s') { Flags::NSW } else { Flags::NUW };
            let sum = self.compute(Op::Binary(op), Flags::NONE, args[0].1, args)?;
            let overflow = self.by_lane(args[0].1, |it, at| {
                match it.binary(op, checked, width, first.lane(at), second.lane(at))? {
                    _ if sum.lane(at).is_poison() => Ok(Scalar::POISON),
                    _ if it.freedom.is_covering() && !(first.lane(at).is_known() && second.lane(at).is_known()) => {
                        Ok(Scalar::undef(1))
                    }
                    result => Ok(Scalar::new(result.is_poison())),
                }
            })?;
            return Ok(Some(Val::List([sum, overflow].into())));
        }
        let sign = Scalar::new(Number::ONE.shl(width - 1));
        let rest = Scalar::new(Number::mask(width - 1));
        let result = match (name, sort) {
            ("ptrmask", _) => self.by_lane(ty, |it, at| {
                let pointer = first.lane(at);
                let masked = it.binary(
                    BinOp::And,
                    Flags::NONE,
                    width,
                    &if it.movable(pointer).is_some() { pointer.clone() } else { it.plain(pointer, width) },
                    second.lane(at),
                )?;
                if masked.has_unknown() && it.freedom.is_covering() {
                    Err(Stop::Undetermined)
                } else {
                    Ok(masked.with_provenance(pointer.provenance))
                }
            }),
            ("fabs" | "copysign", Sort::Float(kind)) => self.by_lane(ty, |it, at| {
                let [a, b] =
                    [first, second].map(|operand| float::pass_on(&it.freedom, flags, kind, operand.lane(at).clone()));
                let magnitude = it.binary(BinOp::And, Flags::NONE, width, &a?, &rest)?;
                let sign =
                    if name == "fabs" { Scalar::ZERO } else { it.binary(BinOp::And, Flags::NONE, width, &b?, &sign)? };
                let result = it.binary(BinOp::Or, Flags::NONE, width, &magnitude, &sign)?;
                float::pass_on(&it.freedom, flags, kind, result)
            }),
            ("is.fpclass", Sort::Float(kind)) => self.by_lane(ty, |it, at| match first.lane(at) {
                lane if lane.is_poison() => Ok(Scalar::POISON),
                lane => it.freedom.apply(&[(lane, width)], 1, false, |known| {
                    Ok(Scalar::new(float::class(kind, &known[0])? & second.lane(0).bits.low() != 0))
                }),
            }),
            ("fptosi.sat" | "fptoui.sat", Sort::Float(kind)) => {
                let (op, to) = (
                    if name == "fptosi.sat" { CastOp::FpToSi } else { CastOp::FpToUi },
                    Format::Integer(self.sort(ty)?.width()),
                );
                self.by_lane(ty, |it, at| {
                    float::convert(&mut it.freedom, op, Flags::NONE, (Format::Float(kind), to), true, first.lane(at))
                })
            }
            (_, Sort::Float(kind)) if float::is_known(name) && args.iter().all(|arg| arg.1 == ty) => {
                self.by_lane(ty, |it, at| {
                    let lanes: Vec<&Scalar> = args.iter().map(|arg| arg.0.lane(at)).collect();
                    float::compute(&mut it.freedom, Operation::Named(name), flags, kind, &lanes)
                })
            }
            (_, Sort::Integer(_))
                if integer::intrinsic(name, 8, 8, &[Number::ONE, Number::ONE, Number::ONE], false).is_some() =>
            {
                let has_flag = matches!(name, "abs" | "ctlz" | "cttz");
                let (flag, result_width) = (has_flag && !second.lane(0).bits.is_zero(), self.sort(ty)?.width());
                self.by_lane(ty, |it, at| {
                    let lanes: Vec<Scalar> = args[..args.len() - usize::from(has_flag)]
                        .iter()
                        .map(|arg| it.plain(arg.0.lane(at), width))
                        .collect();
                    if lanes.iter().any(Scalar::is_poison) {
                        return Ok(Scalar::POISON);
                    }
                    let operands: Vec<_> = lanes.iter().map(|lane| (lane, width)).collect();
                    let exact = |known: &[Number]| {
                        Ok(integer::intrinsic(name, width, result_width, known, flag).expect("the name is known"))
                    };
                    it.freedom.apply(&operands, result_width, flag || name.ends_with("shl.sat"), exact)
                })
            }
            _ => return Ok(None),
        };
        result.map(Some)
    }

    fn reduce(&mut self, operation: &str, flags: Flags, ty: Type, args: &[(Val, Type)]) -> Result<Option<Val>> {
        let mut lanes = args.iter().flat_map(|arg| arg.0.members()).cloned();
        let mut total = lanes.next().expect("a vector has a lane");
        for lane in lanes {
            let pair = [(total, ty), (lane, ty)];
            let name = match operation {
                "fmax" => "maxnum",
                "fmin" => "minnum",
                other => other.trim_start_matches('f'),
            };
            total = match BinOp::from_keyword(operation.as_bytes()) {
                Some(op) => self.compute(Op::Binary(op), flags, ty, &pair)?,
                None if let Some(result) = self.compute_intrinsic(name, flags, ty, &pair)? => result,
                None => return Ok(None),
            };
        }
        Ok(Some(total))
    }

    /// The number that the byte at `pointer` has, for the library.
    pub(super) fn char_at(&mut self, pointer: &Scalar, offset: u64) -> Result<u8> {
        let bytes =
            self.read(&pointer.at(pointer.require("a string")?.low().wrapping_add(offset)), Request::read(1))?;
        let byte = assemble(&[self.settle(bytes[0])?], 8);
        self.spend(1)?;
        match self.movable(&Scalar::pointer(0, bytes[0].provenance)) {
            Some(_) => Err(Stop::Undetermined),
            // The C library may read unwritten bytes, as `memcmp` does padding.
            None if byte.has_unknown() && !self.freedom.is_covering() => {
                Ok(self.freedom.choose(&byte, 8).bits.low() as u8)
            }
            None => Ok(byte.require("a character")?.low() as u8),
        }
    }
}

/// Whether an intrinsic that is not known here may be treated as any other function. Optimizers rewrite generic ones.
fn is_opaque(name: &str) -> bool {
    ["x86.", "aarch64.", "arm.", "experimental.convergence", "frameaddress", "returnaddress"]
        .iter()
        .any(|start| name.starts_with(start))
}
