//! Whether `main` runs once, so that it starts from the initializers and no other run of it changes a global.
//!
//! C++ forbids a program to call `main`, and clang marks it `norecurse`. C allows the call, but runs no code of another
//! translation unit until `main` calls some:
//!
//! ```llvm
//! %p = load ptr, ptr @slot     ; the initializer, unless @unknown calls @main again
//! store ptr @b, ptr @slot
//! call void @unknown()
//! ```
//!
//! This says nothing of the module's other visible functions, which a static initializer elsewhere may call first.

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::{AttrKind, Call, Context, Global, Linkage};

use super::body::Body;
use super::callees::{Callees, HiddenCallers, Procedure};
use super::constraints::{Constraint, Constraints};
use crate::Effects;

/// Functions of the C library that touch its hidden state and call no function that the program has not handed it.
const STANDARD: [&[u8]; 12] = [
    b"printf",
    b"fprintf",
    b"puts",
    b"fputs",
    b"putchar",
    b"fflush",
    b"getchar",
    b"atoi",
    b"rand",
    b"exit",
    b"abort",
    b"__assert_fail",
];

/// Whether a call that is not followed into a body may run code of another translation unit.
pub(crate) fn runs_foreign_code(effects: Effects, call: &Call) -> bool {
    let is_standard = call.target.map(|callee| effects.ctx.global(callee)).is_some_and(|callee| {
        callee.is_declaration() && STANDARD.contains(&effects.ctx.symbol(callee.name)) && !call.has(AttrKind::NoBuiltin)
    });
    !(is_standard || call.has(AttrKind::NoCallback) || effects.is_leaf_library_call(call))
}

/// `main`, if the program's start is its only caller.
pub(crate) fn find_entry(
    ctx: &Context,
    constraints: &Constraints,
    bodies: &SecondaryMap<Global, Body>,
    callees: &Callees,
) -> Option<Procedure> {
    let main = ctx.find_global(b"main").filter(|&main| ctx.global(main).linkage == Linkage::External)?;
    let entry = Procedure::new(constraints.groups.iter().position(|group| group.function == main)?);
    let has_exact_body = constraints.objects.data[constraints.groups[entry.index()].object].signature.is_some();
    // With its address, `main` may be made a constructor or a handler, and run again without recurring.
    if !has_exact_body
        || bodies[main].is_address_used
        || !callees.callers[entry].is_empty()
        || callees.hidden_callers[entry] == HiddenCallers::Any
    {
        return None;
    }
    let may_leave = |(place, constraint): (usize, &Constraint)| {
        matches!(constraint, Constraint::Call { .. }) && callees.targets(place).has_outside
    };
    let is_closed =
        !bodies.values().any(|body| body.runs_foreign_code) && !constraints.list.iter().enumerate().any(may_leave);
    let attrs = ctx.attrs(ctx.attr_list(ctx.global(main).function()?.attrs).function);
    (is_closed || attrs.has(AttrKind::NoRecurse)).then_some(entry)
}
