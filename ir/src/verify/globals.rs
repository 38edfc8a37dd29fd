//! Globals, the headers of functions, and the module's flags.

use rustc_hash::{FxHashMap, FxHashSet};

use super::attachments::md_int;
use super::{Check, Subject, VerifyError, attributes, debug_info, typing};
use crate::core::intrinsics::Generic;
use crate::{
    AttrKind, Const, ConstKind, Context, DllStorage, FunctionDecl, Global, GlobalData, GlobalKind, Linkage, Md, Type,
    TypeKind, UnnamedAddr, Variable, Visibility,
};

pub(super) fn check_all(ctx: &Context) -> Result<(), VerifyError> {
    let (mut checked_headers, mut subprograms, mut aliasees) = Default::default();
    for global in ctx.globals_in_order() {
        let (data, subject) = (ctx.global(global), Subject::Global(global));
        let verdict = check_linkage(data).and_then(|()| match &data.kind {
            GlobalKind::Variable(variable) => check_variable(ctx, data, variable),
            GlobalKind::Function(decl) => check_function(ctx, data, decl, &mut checked_headers),
            GlobalKind::Alias(_) => check_alias(ctx, global, &mut aliasees),
            GlobalKind::IFunc(resolver) => check_ifunc(ctx, *resolver),
        });
        verdict.map_err(|rule| VerifyError::new(subject, rule))?;
        debug_info::check_global(ctx, data, &mut subprograms)
            .map_err(|rule| VerifyError::in_debug_info(subject, rule))?;
    }
    let mut names = FxHashSet::default();
    let mut flags = ctx.named_metadata("llvm.module.flags").iter();
    flags.try_for_each(|&flag| {
        check_module_flag(ctx, flag, &mut names).map_err(|rule| VerifyError::new(Subject::Node(flag), rule))
    })
}

fn check_linkage(data: &GlobalData) -> Check {
    let is_variable = data.variable().is_some();
    let fits = match data.linkage {
        Linkage::External => true,
        Linkage::ExternWeak => data.is_declaration(),
        _ if data.is_declaration() => false,
        Linkage::Appending | Linkage::Common => is_variable,
        _ => true,
    };
    ensure!(fits, "this kind of global cannot have this linkage");
    let is_elsewhere = data.is_declaration() || data.linkage == Linkage::AvailableExternally;
    ensure!(data.comdat.is_none() || !is_elsewhere, "a declaration cannot be in a comdat");
    match data.dll_storage {
        Some(DllStorage::Import) => {
            ensure!(is_elsewhere && !data.dso_local, "a 'dllimport' global is defined in another library")
        }
        Some(DllStorage::Export) => {
            ensure!(data.visibility != Visibility::Hidden, "a 'dllexport' global cannot be hidden")
        }
        None => {}
    }
    Ok(())
}

fn check_variable(ctx: &Context, data: &GlobalData, variable: &Variable) -> Check {
    let ty = data.value_type;
    ensure!(typing::is_value_type(ctx, ty) && ty != Type::TOKEN, "a global variable cannot have this type");
    let is_scalable = ctx.layout(ty).is_some_and(|layout| layout.scalable) && ctx.is_vector(ty);
    ensure!(!is_scalable, "a global variable cannot be a scalable vector");
    if let Some(initializer) = variable.initializer {
        ensure!(ctx.constant(initializer).ty == ty, "the initializer does not have the variable's type");
        ensure!(typing::is_sized(ctx, ty), "a variable with an initializer must have a sized type");
        let is_plain_zero = ctx.is_zero(initializer) && !variable.is_constant && data.comdat.is_none();
        ensure!(
            data.linkage != Linkage::Common || is_plain_zero,
            "a 'common' variable is zero, not constant and in no comdat"
        );
    }
    let element = if let TypeKind::Array { element, .. } = *ctx.type_kind(ty) { Some(element) } else { None };
    ensure!(data.linkage != Linkage::Appending || element.is_some(), "an 'appending' variable is an array");
    let fits = match ctx.symbol(data.name) {
        b"llvm.used" | b"llvm.compiler.used" => element.is_none_or(|element| ctx.is_pointer(element)),
        b"llvm.global_ctors" | b"llvm.global_dtors" => element.is_none_or(|element| {
            matches!(ctx.struct_body(element).map(|body| &*body.fields), Some(&[Type::I32, run, key]) if ctx.is_pointer(run) && ctx.is_pointer(key))
        }),
        _ => return Ok(()),
    };
    ensure!(
        fits && (data.linkage == Linkage::Appending || data.is_declaration()),
        "this list has the wrong type or linkage"
    );
    Ok(())
}

fn check_function(
    ctx: &Context,
    data: &GlobalData,
    decl: &FunctionDecl,
    checked: &mut FxHashSet<(crate::AttrList, Type)>,
) -> Check {
    /// The conventions that cannot pass variadic arguments: fast, cold, and those of some GPUs.
    const FIXED_CONVENTIONS: [u32; 7] = [8, 9, 71, 72, 76, 77, 91];
    let signature = ctx.function_type(data.value_type).ok_or("a function must have a function type")?;
    let (name, attrs) = (ctx.symbol(data.name), ctx.attrs(ctx.attr_list(decl.attrs).function));
    if checked.insert((decl.attrs, data.value_type)) {
        attributes::check_list(ctx, decl.attrs, signature.result, &signature.params)?;
    }
    if name.starts_with(b"llvm.") {
        ensure!(!decl.is_defined, "an intrinsic cannot be defined");
        let fits = Generic::find(name).is_none_or(|generic| generic.mangled_name(ctx, data.value_type).is_some());
        ensure!(fits || is_left_by_upgrade(name), "this intrinsic cannot have this type");
    } else {
        attributes::check_ordinary(ctx, decl.attrs, signature, false)?;
    }
    let has_sret = ctx.attr_list(decl.attrs).params.iter().any(|&set| ctx.attrs(set).has(AttrKind::StructRet));
    ensure!(!has_sret || signature.result == Type::VOID, "a function with 'sret' returns void");
    ensure!(!attrs.has(AttrKind::Builtin), "'builtin' is only for calls");
    ensure!(
        !attrs.has(AttrKind::JumpTable) || data.unnamed_addr == UnnamedAddr::Global,
        "'jumptable' needs 'unnamed_addr'"
    );
    ensure!(
        !signature.variadic || !FIXED_CONVENTIONS.contains(&decl.calling_convention),
        "this calling convention cannot be variadic"
    );
    ensure!(decl.is_defined || decl.personality.is_none(), "a declaration cannot have a personality");
    Ok(())
}

/// Whether `name` is that of a declaration that LLVM 22 leaves behind when it upgrades an older file's lifetime markers.
/// It is no valid intrinsic, so it may be declared but not called.
pub(super) fn is_left_by_upgrade(name: &[u8]) -> bool {
    matches!(name, b"llvm.lifetime.start.i64" | b"llvm.lifetime.end.i64")
}

/// Whether the search has left a constant, or is still inside it.
#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Open,
    Done,
}

/// An alias must lead to a definition, through no alias that the linker may replace, and not back to itself.
fn check_alias(ctx: &Context, alias: Global, visits: &mut FxHashMap<Const, Visit>) -> Check {
    let GlobalKind::Alias(target) = ctx.global(alias).kind else { return Ok(()) };
    ensure!(
        matches!(ctx.constant(target).kind, ConstKind::Global(_) | ConstKind::Expr(_)),
        "an alias stands for a global"
    );
    let mut stack = vec![(target, Visit::Open)];
    while let Some((constant, visit)) = stack.pop() {
        match (visit, visits.insert(constant, visit)) {
            (Visit::Done, _) => continue,
            (_, Some(Visit::Open)) => return Err("aliases cannot form a cycle".into()),
            (_, Some(Visit::Done)) => {
                visits.insert(constant, Visit::Done);
                continue;
            }
            (_, None) => stack.push((constant, Visit::Done)),
        }
        stack.extend(ctx.constant(constant).kind.operands().iter().map(|&operand| (operand, Visit::Open)));
        if let Some(data) = ctx.as_global(constant).map(|global| ctx.global(global)) {
            ensure!(!data.is_declaration(), "an alias must stand for a definition");
            if let GlobalKind::Alias(next) = data.kind {
                ensure!(!data.linkage.is_interposable(), "an alias cannot stand for an alias that may be replaced");
                stack.push((next, Visit::Open));
            }
        }
    }
    Ok(())
}

fn check_ifunc(ctx: &Context, resolver: Const) -> Check {
    let Some(data) = ctx.as_global(resolver).map(|global| ctx.global(global)) else {
        ensure!(matches!(ctx.constant(resolver).kind, ConstKind::Expr(_)), "an ifunc's resolver is a function");
        return Ok(());
    };
    let returns_pointer = ctx.function_type(data.value_type).is_some_and(|signature| ctx.is_pointer(signature.result));
    ensure!(
        returns_pointer && !data.is_declaration(),
        "an ifunc's resolver is a defined function that returns a pointer"
    );
    Ok(())
}

fn check_module_flag(ctx: &Context, flag: Md, names: &mut FxHashSet<Md>) -> Check {
    const REQUIRE: u128 = 3;
    let operands: Vec<Option<Md>> = ctx.md_tuple(flag).into_iter().flatten().collect();
    let [behavior, Some(name), value] = operands[..] else {
        return Err("a module flag is a behavior, a name and a value".into());
    };
    ensure!(ctx.md_string(name).is_some(), "the name of a module flag is a string");
    let behavior = md_int(ctx, behavior).map_or(0, |int| int.unsigned());
    let length = value.and_then(|value| ctx.md_tuple(value)).map(|operands| operands.len());
    let fits = match behavior {
        1 | 2 | 4 => true,
        REQUIRE => length == Some(2),
        5 | 6 => length.is_some(),
        7 | 8 => md_int(ctx, value).is_some(),
        _ => return Err("the behavior of a module flag is a number from 1 to 8".into()),
    };
    ensure!(fits, "the value of this module flag does not suit its behavior");
    ensure!(behavior == REQUIRE || names.insert(name), "two module flags have this name");
    Ok(())
}
