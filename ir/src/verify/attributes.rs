//! That attributes suit the types they are on, and one another.

use super::Check;
use super::typing::{has_float_lanes, has_pointer_lanes, is_int, is_sized};
use crate::core::attributes::AttrPlace;
use crate::{AllocKind, Attr, AttrKind, AttrList, AttrSetData, Context, FunctionType, MemoryKind, Type, TypeKind};

/// Groups of which a parameter may have at most one.
const EXCLUSIVE_ON_VALUES: [&[AttrKind]; 7] = {
    use AttrKind::*;
    [
        &[ByVal, InAlloca, Preallocated, StructRet, Nest, ByRef],
        &[ByVal, InAlloca, Preallocated, InReg, Nest, ByRef],
        &[ReadNone, ReadOnly, WriteOnly],
        &[ReadNone, ReadOnly, Writable],
        &[InAlloca, ReadOnly],
        &[StructRet, Returned],
        &[ZExt, SExt, NoExt],
    ]
};

/// Groups of which a function may have at most one.
const EXCLUSIVE_ON_FUNCTIONS: [&[AttrKind]; 4] = {
    use AttrKind::*;
    [
        &[NoInline, AlwaysInline],
        &[OptimizeNone, OptimizeForSize, OptimizeForDebugging],
        &[OptimizeNone, MinSize, OptimizeForDebugging],
        &[SanitizeRealtime, SanitizeRealtimeBlocking],
    ]
};

/// Checks the attributes of a function or a call with this result and these arguments.
pub(super) fn check_list(ctx: &Context, list: AttrList, result: Type, args: &[Type]) -> Check {
    use AttrKind::*;
    let list = ctx.attr_list(list);
    ensure!(list.params.len() <= args.len(), "there are attributes after the last parameter");
    check_value(ctx, ctx.attrs(list.result), result, AttrPlace::Result)?;
    let function = ctx.attrs(list.function);
    for (position, (&set, &ty)) in list.params.iter().zip(args).enumerate() {
        let attrs = ctx.attrs(set);
        check_value(ctx, attrs, ty, AttrPlace::Param)?;
        ensure!(
            !attrs.has(Returned)
                || ty == result
                || (ctx.is_vector(ty) && ctx.store_bytes(ty) == ctx.store_bytes(result)),
            "a 'returned' parameter has the result's type"
        );
        ensure!(!attrs.has(StructRet) || position < 2, "'sret' is on the first or second parameter");
        ensure!(!attrs.has(InAlloca) || position + 1 == args.len(), "'inalloca' is on the last parameter");
        let may_write = function.memory().on(MemoryKind::Argument).may_write();
        ensure!(!attrs.has(Writable) || may_write, "'writable' needs a function that may write its arguments");
    }
    for kind in [Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError] {
        let count = list.params.iter().filter(|&&set| ctx.attrs(set).has(kind)).count();
        ensure!(count <= 1, "more than one parameter is '{}'", kind.keyword());
    }
    check_function(ctx, function, args)
}

/// What only intrinsics may have, on a function or call that is not one.
pub(super) fn check_ordinary(ctx: &Context, list: AttrList, signature: &FunctionType, is_asm: bool) -> Check {
    let is_special = |&ty: &Type| matches!(ctx.type_kind(ty), TypeKind::Metadata | TypeKind::Token | TypeKind::X86Amx);
    let takes_special = signature.params.iter().chain([&signature.result]).any(is_special);
    ensure!(!takes_special, "only an intrinsic can take or return metadata, a token or 'x86_amx'");
    let has = |kind| ctx.attr_list(list).params.iter().any(|&set| ctx.attrs(set).has(kind));
    ensure!(!has(AttrKind::ImmArg), "'immarg' is only for intrinsics");
    ensure!(!has(AttrKind::ElementType) || is_asm, "'elementtype' is only for intrinsics and inline assembly");
    Ok(())
}

fn check_exclusive(attrs: &AttrSetData, groups: &[&[AttrKind]]) -> Check {
    for group in groups.iter().filter(|_| attrs.attrs().len() > 1) {
        let mut present = group.iter().filter(|&&kind| attrs.has(kind));
        if let (Some(first), Some(second)) = (present.next(), present.next()) {
            return Err(
                format!("the attributes '{}' and '{}' exclude each other", first.keyword(), second.keyword()).into()
            );
        }
    }
    Ok(())
}

fn check_value(ctx: &Context, attrs: &AttrSetData, ty: Type, place: AttrPlace) -> Check {
    use AttrKind::*;
    for attr in attrs.attrs() {
        let Some(kind) = attr.kind() else { continue };
        let suits_type = match (kind, attr) {
            (ByVal | ByRef | InAlloca | Preallocated | StructRet, &Attr::Type(_, pointee)) => {
                ctx.is_pointer(ty) && is_sized(ctx, pointee)
            }
            (_, &Attr::Range(low, _)) => ctx.constant(low).ty == ctx.scalar_type(ty),
            (ZExt | SExt | AllocAlign, _) => is_int(ctx, ty),
            (Alignment, _) => has_pointer_lanes(ctx, ty),
            (NoFPClass, _) => has_float_lanes(ctx, ty) || ctx.is_aggregate(ty),
            (NoAlias | NonNull | ReadNone | ReadOnly | Dereferenceable | DereferenceableOrNull | Writable, _)
            | (
                DeadOnUnwind | DeadOnReturn | Initializes | Captures | Nest | SwiftError | ElementType
                | AllocatedPointer,
                _,
            ) => ctx.is_pointer(ty),
            (NoUndef, _) => ty != Type::VOID,
            (ImmArg, _) => attrs.attrs().len() == 1 + usize::from(attrs.has(Range)),
            _ => true,
        };
        ensure!(kind.fits(place) && suits_type, "the attribute '{}' does not suit this type or place", kind.keyword());
    }
    check_exclusive(attrs, &EXCLUSIVE_ON_VALUES)
}

fn check_function(ctx: &Context, attrs: &AttrSetData, args: &[Type]) -> Check {
    check_exclusive(attrs, &EXCLUSIVE_ON_FUNCTIONS)?;
    ensure!(!attrs.has(AttrKind::OptimizeNone) || attrs.has(AttrKind::NoInline), "'optnone' needs 'noinline'");
    for attr in attrs.attrs() {
        match *attr {
            Attr::AllocSize(size, count) => {
                let is_integer = |position: u32| args.get(position as usize).is_some_and(|&ty| is_int(ctx, ty));
                ensure!(is_integer(size) && count.is_none_or(is_integer), "'allocsize' must name integer parameters");
            }
            Attr::AllocKind(kind) => {
                let action = kind & (AllocKind::ALLOC | AllocKind::REALLOC | AllocKind::FREE);
                ensure!(action.0.is_power_of_two(), "'allockind' has exactly one of alloc, realloc and free");
                let is_consistent = !kind.contains(AllocKind::ZEROED | AllocKind::UNINITIALIZED)
                    && (action != AllocKind::FREE || kind == action);
                ensure!(is_consistent, "the parts of this 'allockind' contradict each other");
            }
            Attr::Int(AttrKind::VScaleRange, both) => {
                let (least, most) = ((both >> 32) as u32, both as u32);
                let is_range = least.is_power_of_two() && (most == 0 || (most.is_power_of_two() && least <= most));
                ensure!(is_range, "'vscale_range' takes powers of two, in order");
            }
            Attr::String(key, value) if ctx.symbol(key) == b"frame-pointer" => {
                let is_known =
                    matches!(ctx.symbol(value), b"all" | b"non-leaf" | b"non-leaf-no-reserve" | b"none" | b"reserved");
                ensure!(is_known, "unknown value of \"frame-pointer\"");
            }
            _ => ensure!(
                attr.kind().is_none_or(|kind| kind.fits(AttrPlace::Function)),
                "this attribute is not for functions or calls"
            ),
        }
    }
    Ok(())
}
