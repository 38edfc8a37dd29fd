//! `globalopt` finds the local variables that never change, or that are never read. `internalize` makes globals local.
//!
//! ```llvm
//! ; before                               ; after
//! @limit = internal global i32 100       @limit = internal constant i32 100
//! @calls = internal global i32 0
//! store i32 %n, ptr @calls               ; nothing loads @calls, so the store goes
//! ```
//!
//! Only a variable whose address goes nowhere but to loads, stores and copies is understood. Cost: one scan of the module.

use cranelift_entity::SecondaryMap;
use memopt_ir::debug_info::settle_records;
use memopt_ir::{
    AttrKind, ConstKind, Context, Function, Global, GlobalKind, Inst, Linkage, Op, Symbol, Value, Visibility,
};
use memopt_memssa::map_in_parallel;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::references;
use crate::{ModuleUnit, PassInfo};

statistics!("globalopt" {
    CONSTANT "variables that never change marked constant",
    UNREAD "stores to variables that are never read erased",
    INTERNAL "definitions made internal",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("globalopt", "Finds local variables that never change or are never read", Action::Module(run))
};

pub(crate) static INTERNALIZE: PassInfo =
    PassInfo::new("internalize", "Makes every definition but main internal", Action::Module(internalize));

#[derive(Clone, Default)]
struct Usage {
    is_read: bool,
    /// Whether something other than its initial value may be stored.
    is_changed: bool,
    escapes: bool,
    /// Its stores, each with the place of its function.
    stores: Vec<(usize, Inst)>,
}

fn run(unit: &mut ModuleUnit) {
    let (ctx, mut usages) = (&unit.module.ctx, SecondaryMap::<Global, Usage>::new());
    let is_candidate = |global| {
        let data = ctx.global(global);
        let is_variable = data.variable().is_some_and(|it| !it.is_constant) && data.definitive_initializer().is_some();
        is_variable && data.linkage.is_local() && data.section == Symbol::EMPTY && data.comdat.is_none()
    };
    let candidates: Vec<Global> = ctx.globals().filter(|&global| is_candidate(global)).collect();
    if candidates.is_empty() {
        return;
    }
    ctx.globals().for_each(|global| references::in_header(ctx, global, &mut |named| usages[named].escapes = true));
    // Each mention of a candidate, with its operand if that is the candidate's address.
    let mentions = |func: &Function| {
        let mut found = Vec::new();
        for inst in func.all_insts() {
            for (position, &operand) in func.operands(inst).iter().enumerate() {
                let Some(constant) = operand.as_const() else { continue };
                references::in_constant(ctx, constant, &mut |named| {
                    found.extend(is_candidate(named).then(|| (named, root_of(ctx, operand).map(|_| (inst, position)))));
                });
            }
        }
        found
    };
    for (place, found) in map_in_parallel(&unit.module.functions, mentions).into_iter().enumerate() {
        for (global, operand) in found {
            match operand {
                Some((inst, position)) => {
                    usages[global].note(ctx, (place, &unit.module.functions[place]), global, inst, position)
                }
                None => usages[global].escapes = true,
            }
        }
    }
    for global in candidates {
        let Usage { is_read, is_changed, escapes, stores } = std::mem::take(&mut usages[global]);
        // A leak checker counts a pointer that is stored in a global as still in use.
        let module = &mut *unit.module;
        let is_root = stores.iter().any(|&(place, store)| {
            let (func, value) = (&module.functions[place], module.functions[place].operand(store, 0));
            !value.is_const() && module.ctx.is_pointer(func.type_of(&module.ctx, value))
        });
        if escapes || is_changed && (is_read || is_root) {
            continue;
        }
        stores.iter().for_each(|&(place, store)| module.functions[place].erase(store));
        if let GlobalKind::Variable(variable) = &mut module.ctx.global_mut(global).kind {
            variable.is_constant = true;
        }
        unit.count(if is_read { &CONSTANT } else { &UNREAD }, if is_read { 1 } else { stores.len() as u64 });
    }
    unit.module.functions.iter_mut().for_each(|func| settle_records(&unit.module.ctx, func));
}

/// The global that `value` is a constant offset from.
fn root_of(ctx: &Context, mut value: Value) -> Option<Global> {
    while let Some(ConstKind::Expr(expr)) = ctx.const_kind(value)
        && matches!(expr.op, Op::Gep(_))
        && expr.operands[1..].iter().all(|&index| ctx.as_int(index).is_some())
    {
        value = expr.operands[0].into();
    }
    ctx.as_global(value)
}

impl Usage {
    /// Follows the address of `global` from one operand to the accesses that it leads to.
    fn note(&mut self, ctx: &Context, (place, func): (usize, &Function), global: Global, inst: Inst, position: usize) {
        self.escapes |= func.attrs(ctx).has(AttrKind::OptimizeNone);
        let mut pending = vec![(inst, position)];
        while let Some((inst, position)) = pending.pop().filter(|_| !self.escapes) {
            match (func.op(inst), position) {
                (Op::Gep(_), 0) => {
                    pending.extend(func.uses(inst).map(|slot| (func.user(slot), func.use_position(slot))))
                }
                (Op::Load(access), _) if access.is_simple() => self.is_read = true,
                (Op::Store(access), 1) if access.is_simple() => {
                    let is_whole = ctx.as_global(func.operand(inst, 1)).is_some();
                    self.is_changed |=
                        !is_whole || func.operand(inst, 0).as_const() != ctx.global(global).definitive_initializer();
                    self.stores.push((place, inst));
                }
                (Op::Call(_), 2) if func.as_mem_intrinsic(ctx, inst).is_some_and(|it| !it.volatile) => {
                    self.is_read = true
                }
                _ => self.escapes = true,
            }
        }
    }
}

/// Takes the module to be the whole program. What `llvm.used` lists, or a library exports, may be named from outside.
fn internalize(unit: &mut ModuleUnit) {
    let ctx = &mut unit.module.ctx;
    let mut kept = Vec::new();
    ctx.find_global(b"llvm.used")
        .into_iter()
        .for_each(|list| references::in_header(ctx, list, &mut |named| kept.push(named)));
    let is_kept = |global: Global| {
        let (data, name) = (ctx.global(global), ctx.symbol(ctx.global(global).name));
        // The code generator may add calls of these by name, and the C library calls the program's own allocator.
        let is_implicit = [&b"main"[..], b"memcpy", b"memmove", b"memset", b"memcmp", b"bcmp", b"malloc", b"calloc"]
            .contains(&name)
            || memopt_memssa::is_deallocator(name)
            || [&b"llvm."[..], b"__", b"_Znw", b"_Zna"].iter().any(|start| name.starts_with(start));
        is_implicit || kept.contains(&global) || data.dll_storage.is_some()
    };
    let comdat_of = |global| ctx.global(global).comdat.map(|comdat| comdat.name);
    let kept_comdats: rustc_hash::FxHashSet<Symbol> =
        ctx.globals().filter(|&it| is_kept(it)).filter_map(comdat_of).collect();
    let is_changed = |&global: &Global| {
        let data = ctx.global(global);
        let is_own = !data.is_declaration() && data.linkage != Linkage::AvailableExternally && !data.linkage.is_local();
        is_own && !is_kept(global) && comdat_of(global).is_none_or(|comdat| !kept_comdats.contains(&comdat))
    };
    let changed: Vec<Global> = ctx.globals().filter(is_changed).collect();
    for &global in &changed {
        let data = ctx.global_mut(global);
        (data.linkage, data.visibility, data.comdat, data.dso_local) =
            (Linkage::Internal, Visibility::Default, None, true);
    }
    unit.count(&INTERNAL, changed.len() as u64);
}
