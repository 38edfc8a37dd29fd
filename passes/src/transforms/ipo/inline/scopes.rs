//! Keeps the promise of a `noalias` parameter, which lasts for one call, as an alias scope of one copy.
//!
//! ```llvm
//! ; in @callee(ptr noalias %to, ptr %from)     ; in the caller
//!                                              call void @llvm.experimental.noalias.scope.decl(metadata !to)
//! %v = load i32, ptr %from                     %v = load i32, ptr %q, !noalias !to
//! store i32 %v, ptr %to                        store i32 %v, ptr %p, !alias.scope !to
//! ```
//!
//! An access is in the scope if its address is certain to be based on the parameter, and is `!noalias` if it is certain
//! not to be. A pointer that was loaded may be based on it once the callee has stored it or passed it on.

use memopt_ir::{Arg, AttrKind, CaptureInfo, ConstKind, Context, Cursor, Function, Inst, Md, MdKind, Op, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::utils::copies::declared_scopes;
use crate::utils::scopes::append;

/// How many `getelementptr`s are followed to the base of an address.
const MAX_STEPS: usize = 8;

struct Scope {
    arg: Arg,
    node: Md,
    /// The values that are computed from the argument.
    derived: FxHashSet<Value>,
    is_captured: bool,
}

pub(super) struct Scopes<'a> {
    callee: &'a Function,
    scopes: Vec<Scope>,
}

fn base_of(func: &Function, pointer: Value) -> Value {
    let step = |&it: &Value| if let (gep, Op::Gep(_)) = func.def(it)? { Some(func.operand(gep, 0)) } else { None };
    std::iter::successors(Some(pointer), step).take(MAX_STEPS).last().unwrap_or(pointer)
}

fn is_slot(func: &Function, value: Value) -> bool {
    matches!(func.def(value), Some((_, Op::Alloca { .. })))
}

impl<'a> Scopes<'a> {
    /// Declares the scopes before `site`.
    pub(super) fn new(ctx: &Context, caller: &mut Function, site: Inst, callee: &'a Function) -> Self {
        let (mut scopes, mut domain) = (Vec::new(), None);
        for (position, arg) in callee.args().enumerate() {
            // Alias analysis tells a slot of the caller from other memory without help.
            if !callee.arg_attrs(ctx, arg).has(AttrKind::NoAlias)
                || is_slot(caller, base_of(caller, caller.operand(site, position + 1)))
                || !has_access_outside(callee, arg)
            {
                continue;
            }
            let node = ctx.new_md_self_tuple(&[Some(*domain.get_or_insert_with(|| ctx.new_md_self_tuple(&[])))]);
            declare(ctx, caller, site, node);
            scopes.push(Scope::new(ctx, callee, arg, node));
        }
        Self { callee, scopes }
    }

    /// Tags `copy`, which is the copy of the callee's `inst`.
    pub(super) fn apply(&self, ctx: &Context, func: &mut Function, inst: Inst, copy: Inst) {
        let callee = self.callee;
        if self.scopes.is_empty() {
            return;
        }
        let pointers: SmallVec<[Value; 4]> = match callee.op(inst) {
            Op::Load(access) if access.is_simple() => callee.operands(inst).into(),
            Op::Store(access) if access.is_simple() => callee.operands(inst)[1..].into(),
            Op::Call(_) if callee.as_mem_intrinsic(ctx, inst).is_some() => {
                let is_pointer = |&arg: &Value| ctx.is_pointer(callee.type_of(ctx, arg));
                callee.operands(inst)[1..].iter().copied().filter(is_pointer).collect()
            }
            // Another call may hold a release, which the accesses in the scope must not sink below.
            _ => return,
        };
        let is_apart = |scope: &&Scope| pointers.iter().all(|&pointer| scope.excludes(callee, pointer));
        let apart: SmallVec<[Md; 4]> = self.scopes.iter().filter(is_apart).map(|scope| scope.node).collect();
        append(ctx, func, copy, MdKind::NOALIAS, &apart);
        let scope_of = |&pointer: &Value| {
            self.scopes.iter().find(|scope| base_of(callee, pointer) == scope.arg.into()).map(|scope| scope.node)
        };
        if let Some(mut own) = pointers.iter().map(scope_of).collect::<Option<SmallVec<[Md; 4]>>>() {
            own.dedup();
            append(ctx, func, copy, MdKind::ALIAS_SCOPE, &own);
        }
    }
}

fn declare(ctx: &Context, caller: &mut Function, site: Inst, scope: Md) {
    let list = ctx.intern_const(Type::METADATA, ConstKind::Metadata(ctx.intern_md_tuple(&[Some(scope)])));
    let name = "llvm.experimental.noalias.scope.decl";
    Cursor::before(ctx, caller, site).call_intrinsic(name, Type::VOID, &[list.into()], Default::default());
}

/// A scope that nothing declares holds for one call of its function. So it is declared before `site`, or it would span
/// the iterations of a loop there.
pub(super) fn declare_missing(
    ctx: &Context,
    caller: &mut Function,
    site: Inst,
    copies: impl Iterator<Item = Inst> + Clone,
    own: &Scopes,
) {
    let members = |list| ctx.md_tuple(list).into_iter().flatten().flatten();
    let declared = copies.clone().filter_map(|copy| declared_scopes(ctx, caller, copy)).flat_map(members);
    let mut known: FxHashSet<Md> = declared.chain(own.scopes.iter().map(|scope| scope.node)).collect();
    let used = copies.filter_map(|copy| caller.metadata(ctx, copy, MdKind::ALIAS_SCOPE)).flat_map(members);
    for scope in used.filter(|&scope| known.insert(scope)).collect::<Vec<_>>() {
        declare(ctx, caller, site, scope);
    }
}

/// Whether the callee has a load or store through `arg` and one through something else, for a scope to tell apart.
fn has_access_outside(callee: &Function, arg: Arg) -> bool {
    let pointer = |inst| callee.as_load(inst).map(|load| load.pointer).or_else(|| Some(callee.as_store(inst)?.pointer));
    let bases = || callee.all_insts().filter_map(pointer).map(|pointer| base_of(callee, pointer));
    bases().any(|base| base == arg.into()) && bases().any(|base| base != arg.into() && !is_slot(callee, base))
}

impl Scope {
    fn new(ctx: &Context, callee: &Function, arg: Arg, node: Md) -> Self {
        let mut scope = Self { arg, node, derived: FxHashSet::from_iter([arg.into()]), is_captured: false };
        let mut pending = vec![Value::from(arg)];
        while let Some(pointer) = pending.pop() {
            for slot in callee.uses(pointer) {
                let (user, position) = (callee.user(slot), callee.use_position(slot));
                match callee.op(user) {
                    Op::Gep(_) | Op::Phi | Op::Select => {
                        pending.extend(scope.derived.insert(user.into()).then_some(Value::from(user)))
                    }
                    Op::Load(_) | Op::ICmp(_) | Op::Ret => {}
                    Op::Store(_) => scope.is_captured |= position == 0,
                    _ => {
                        let call = callee.as_call(ctx, user).filter(|call| (1..=call.args.len()).contains(&position));
                        scope.is_captured |=
                            call.is_none_or(|call| call.arg_captures(position - 1) != CaptureInfo::NONE);
                    }
                }
            }
        }
        scope
    }

    /// Whether `pointer` is certain not to be based on the argument.
    fn excludes(&self, callee: &Function, pointer: Value) -> bool {
        let base = base_of(callee, pointer);
        !self.derived.contains(&pointer) && (!self.is_captured || base.as_inst().is_none() || is_slot(callee, base))
    }
}
