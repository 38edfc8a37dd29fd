//! Where a load can take its value from, given an earlier access that nothing has clobbered since.

use memopt_ir::{Const, Function, Inst, Load, MdKind, MemSource, Op, Ordering, Position, Value, bytes};
use memopt_memssa::{Clobber, Editor, InitialBytes, Location, View, merge};

use crate::Missed;
use crate::analysis::undefined::{is_new, is_uninitialized};

/// The bytes that a load reads.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    /// Those from this offset in a stored value.
    Stored(Value, u64),
    /// Those from this offset in the result of an earlier load.
    Loaded(Inst, u64),
    /// This byte, repeated.
    Filled(Value),
    /// This constant, which has the load's type.
    Constant(Const),
}

/// What `load` reads at `location` directly after `access`.
pub(crate) fn check_source(view: &View, access: Inst, location: &Location, load: Load) -> Result<Source, Missed> {
    let (ctx, func) = (view.ctx, view.func);
    let clobbered = Missed::ClobberedBy(access);
    let typed = |is_possible: bool, source| if is_possible { Ok(source) } else { Err(Missed::TypesDiffer(access)) };
    match func.op(access) {
        Op::Store(earlier) | Op::Load(earlier) => {
            let own = view.location(access).expect("a load or store has a location");
            let stored = func.as_store(access).map(|store| store.value);
            let ty = stored.map_or(func.inst_type(access), |value| func.type_of(ctx, value));
            // The size of a scalable vector is not known, but equal types have equal sizes.
            let is_same = ty == load.ty && location.distance_from(&own) == Some(0);
            let offset = if is_same { 0 } else { own.offset_of(location).ok_or(clobbered)? };
            // An atomic load may not be given what a plain access saw, which in a race is `undef`.
            if earlier.volatile
                || load.access.ordering != Ordering::NotAtomic && (earlier.ordering == Ordering::NotAtomic || !is_same)
            {
                return Err(Missed::VolatileOrAtomic);
            }
            let can_extract = is_same || bytes::can_extract(ctx, ty, offset, load.ty);
            match stored {
                Some(value) => typed(can_extract, Source::Stored(value, offset)),
                None if func.replacement(access).is_some() => {
                    // The loads behind the replacement have been weakened only as far as `access` needed.
                    let is_usable = is_same && !merge::promises_more(ctx, func, access, load.inst);
                    typed(is_usable, Source::Stored(access.into(), 0))
                }
                // One byte of poison makes a whole integer poison, so a part of it may be worse than the bytes were.
                None => {
                    let is_whole = own.size == location.size && !ctx.is_vector(load.ty) && !ctx.is_aggregate(load.ty);
                    let is_sound = is_same || is_whole || func.metadata(ctx, access, MdKind::NOUNDEF).is_some();
                    typed(can_extract && is_sound, Source::Loaded(access, offset))
                }
            }
        }
        _ if is_uninitialized(view, Clobber::Def(access), location) => Ok(Source::Constant(ctx.undef(load.ty))),
        _ if load.access.ordering != Ordering::NotAtomic => Err(clobbered),
        _ if let Some(transfer) = func.as_mem_intrinsic(ctx, access).filter(|transfer| !transfer.volatile) => {
            let offset = view.dest_location(transfer).offset_of(location).ok_or(clobbered)?;
            match transfer.source {
                MemSource::Byte(byte) => typed(bytes::can_splat(ctx, byte, load.ty), Source::Filled(byte)),
                MemSource::Pointer(source) => {
                    let address = view.address(source).plus(offset as i64);
                    read_constant_at(view, &Location::new(address, location.size), load)
                        .map(Source::Constant)
                        .ok_or(clobbered)
                }
            }
        }
        _ if is_new(view, access, location, InitialBytes::Zero) => {
            let zero = ctx.zero(memopt_ir::Type::I8).into();
            typed(bytes::can_splat(ctx, zero, load.ty), Source::Filled(zero))
        }
        _ => Err(clobbered),
    }
}

/// What `load` reads at `location`, if that is in a constant global.
pub(crate) fn read_constant_at(view: &View, location: &Location, load: Load) -> Option<Const> {
    let global = view.ctx.global(view.ctx.as_global(location.address.base)?);
    let contents =
        global.definitive_initializer().filter(|_| global.variable().is_some_and(|variable| variable.is_constant))?;
    bytes::read_constant(view.ctx, contents, location.address.constant_offset()?, load.ty)
}

/// What has taken the place of `value`. GVN leaves a replaced load standing until it ends, as a record of what memory
/// holds there.
fn current(func: &Function, mut value: Value) -> Value {
    while let Some(replacement) =
        value.as_inst().and_then(|inst| func.replacement(inst).filter(|_| !func.is_used(inst)))
    {
        value = replacement;
    }
    value
}

impl Source {
    /// The value that `load` would read, computed at `position` if it is not at hand.
    pub(crate) fn materialize(self, editor: &mut Editor, load: Load, position: Position) -> Value {
        let (whole, offset) = match self {
            Self::Constant(constant) => return constant.into(),
            Self::Filled(byte) => {
                return editor
                    .insert(position, editor.func().location(load.inst), |cursor| bytes::splat(cursor, byte, load.ty));
            }
            Self::Stored(value, offset) => (current(editor.func(), value), offset),
            Self::Loaded(earlier, offset) => {
                editor.weaken_to_replace(earlier, load.inst);
                (earlier.into(), offset)
            }
        };
        if editor.func().type_of(editor.ctx(), whole) == load.ty {
            return whole;
        }
        editor.insert(position, editor.func().location(load.inst), |cursor| {
            bytes::extract(cursor, whole, offset, load.ty)
        })
    }
}
