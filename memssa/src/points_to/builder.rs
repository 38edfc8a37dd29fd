//! Turns the globals of a module into constraints, and has [`body`](super::body) do the same for each function.
//!
//! Only a `ptr` and a [carrier](super::carriers) of some have a node. A pointer that becomes anything else (an integer,
//! bytes that a load of another type reads) escapes, and one that comes from anything else may be any that has.

use cranelift_entity::SecondaryMap;
use memopt_ir::{
    Const, ConstKind, Context, Function, Global, GlobalKind, Linkage, Module, Type, Value, constant_gep_offset,
};
use rustc_hash::FxHashSet;

use super::body::{self, Body};
use super::carriers::holds_pointers;
use super::constraints::{
    Constraints, Extent, Group, MAX_CELLS, MAX_CELLS_IF_SMALL, Node, Object, Offsets, Shift, Signature, Site, Size,
    fixed_part,
};
use super::locks::mutex_bytes;
use super::wrappers::WrapperCalls;
use crate::effects::call_graph::has_exact_body;
use crate::{Effects, ModuleFacts};

/// How deep allocator wrappers are followed.
const MAX_WRAPPER_DEPTH: usize = 8;
/// A module with no more instructions and globals than this is solved in milliseconds, with any number of cells.
const SMALL_MODULE: usize = 2000;

/// Whether each body gets an [`Outline`](super::outline::Outline).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Dropped,
    Kept,
}

pub(crate) struct Builder<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) order: Order,
    pub(crate) constraints: Constraints,
    /// Each global's object, and the node of its address.
    pub(crate) globals: SecondaryMap<Global, Option<(Object, Node)>>,
    pub(crate) is_wrapper: SecondaryMap<Global, bool>,
    /// The results of the calls of wrappers, each with its callee.
    pub(crate) wrapped: Vec<(Global, Node)>,
    pub(crate) wrapper_calls: WrapperCalls,
    /// The most bytes that a mutex has, if the module locks or unlocks any.
    pub(crate) mutex_bytes: Option<u64>,
    /// The globals that are named other than as the callee of a direct call.
    is_address_used: SecondaryMap<Global, bool>,
    escaped_constants: FxHashSet<Const>,
    any_function: Option<&'a Function>,
}

/// The constraints of `module`, and what else the queries need to know of it.
pub(crate) fn build<'a>(
    module: &'a Module,
    facts: &ModuleFacts,
    order: Order,
) -> (Builder<'a>, SecondaryMap<Global, Body>) {
    let ctx = &module.ctx;
    let globals = ctx.globals_in_order();
    let insts = module.functions.iter().flat_map(Function::all_insts).take(SMALL_MODULE).count();
    let max_cells = if insts + globals.len() <= SMALL_MODULE { MAX_CELLS_IF_SMALL } else { MAX_CELLS };
    let mut builder = Builder {
        ctx,
        order,
        constraints: Constraints::new(ctx.store_bytes(Type::PTR).expect("a pointer has a size") as i64, max_cells),
        globals: SecondaryMap::new(),
        is_wrapper: find_wrappers(module, facts),
        wrapped: Vec::new(),
        wrapper_calls: WrapperCalls::default(),
        mutex_bytes: mutex_bytes(ctx),
        is_address_used: SecondaryMap::new(),
        escaped_constants: FxHashSet::default(),
        any_function: module.functions.first(),
    };
    globals.iter().for_each(|&global| builder.declare(global));
    globals.iter().for_each(|&global| builder.define(global));
    let mut bodies = SecondaryMap::new();
    for func in &module.functions {
        let function = func.global();
        let ends = |all: &Constraints| (all.list.len(), all.node_count, all.objects.data.len());
        let start = ends(&builder.constraints);
        bodies[function] = body::build(&mut builder, Effects { ctx, func, facts });
        let end = ends(&builder.constraints);
        let (object, _) = builder.globals[function].expect("every function is an object");
        let (constraints, nodes, objects) = (start.0..end.0, start.1..end.1, start.2..end.2);
        let receiver = func.args().position(|arg| func.type_of(ctx, arg.into()) == Type::PTR);
        builder.constraints.groups.push(Group { function, object, receiver, constraints, nodes, objects });
    }
    for function in module.functions.iter().map(Function::global) {
        bodies[function].is_address_used = builder.is_address_used[function];
    }
    (builder, bodies)
}

fn find_wrappers(module: &Module, facts: &ModuleFacts) -> SecondaryMap<Global, bool> {
    let ctx = &module.ctx;
    let returns_pointer = |func: &&Function| {
        let ty = ctx.function_type(ctx.global(func.global()).value_type);
        ty.is_some_and(|ty| ty.result == Type::PTR) && has_exact_body(ctx, func.global())
    };
    let mut candidates: Vec<&Function> = module.functions.iter().filter(returns_pointer).collect();
    let mut is_wrapper = SecondaryMap::<Global, bool>::new();
    for _ in 0..MAX_WRAPPER_DEPTH {
        let count = candidates.len();
        candidates.retain(|&func| {
            let effects = Effects { ctx, func, facts };
            let wraps = effects.returns_fresh(|call| {
                effects.allocation(call.inst).is_some() || call.target.is_some_and(|callee| is_wrapper[callee])
            });
            is_wrapper[func.global()] = wraps;
            !wraps
        });
        if candidates.len() == count {
            break;
        }
    }
    is_wrapper
}

impl Builder<'_> {
    fn declare(&mut self, global: Global) {
        let (ctx, constraints) = (self.ctx, &mut self.constraints);
        let data = ctx.global(global);
        let is_size_final = !data.is_declaration() && !data.is_interposable() && data.linkage != Linkage::Appending;
        let bound = if is_size_final { Size::Exactly } else { Size::AtLeast };
        let size = match data.kind {
            GlobalKind::Variable(_) if data.address_space != 0 => return,
            GlobalKind::Variable(_) => ctx.alloc_bytes(data.value_type).map_or(Size::Unknown, bound),
            GlobalKind::Function(_) => Size::Exactly(0),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => return,
        };
        let object = constraints.add_object(Site::Global(global), size);
        let address = constraints.address_of(object);
        self.globals[global] = Some((object, address));
        if let Some(ty) = ctx.function_type(data.value_type).filter(|_| has_exact_body(ctx, global)) {
            let mut slot = |&ty: &Type| holds_pointers(ctx, ty).then(|| constraints.add_node());
            let (params, result) = (ty.params.iter().map(&mut slot).collect(), slot(&ty.result));
            constraints.objects.data[object].signature =
                Some(Signature { ty: fixed_part(ctx, data.value_type), params, result });
        }
        // The linker gives out the bounds of a section.
        let is_reachable = !data.linkage.is_local()
            || data.address_space != 0
            || !ctx.symbol(data.section).is_empty()
            || data.variable().is_some_and(|variable| variable.externally_initialized)
            || data.function().is_some_and(|decl| decl.prefix.is_some() || !has_exact_body(ctx, global));
        if is_reachable {
            constraints.escape(address);
        }
    }

    fn define(&mut self, global: Global) {
        match &self.ctx.global(global).kind {
            GlobalKind::Variable(variable) => match (self.globals[global], variable.initializer) {
                (Some((_, address)), Some(initializer)) => self.initialize(global, address, initializer),
                (_, initializer) => initializer.into_iter().for_each(|contents| self.escape_constant(contents)),
            },
            GlobalKind::Function(decl) => {
                [decl.personality, decl.prefix, decl.prologue]
                    .into_iter()
                    .flatten()
                    .for_each(|data| self.escape_constant(data));
            }
            // An address looks through such an alias, and any other use of it lets its target escape.
            GlobalKind::Alias(_) if self.ctx.global(global).linkage.is_local() => {}
            &(GlobalKind::Alias(target) | GlobalKind::IFunc(target)) => self.escape_constant(target),
        }
    }

    fn initialize(&mut self, global: Global, address: Node, initializer: Const) {
        let (ctx, cell_bytes) = (self.ctx, self.constraints.cell_bytes);
        let is_aligned = ctx.global(global).align.is_none_or(|align| align.bytes() >= cell_bytes as u64);
        let mut pending = vec![(initializer, 0)];
        let mut last_store: Option<(Extent, Node)> = None;
        while let Some((constant, offset)) = pending.pop() {
            let data = ctx.constant(constant);
            let mut from = match &data.kind {
                ConstKind::Zero | ConstKind::Int(0) | ConstKind::Undef | ConstKind::Poison => continue,
                ConstKind::Aggregate(members) if ctx.is_aggregate(data.ty) => {
                    let at = |index| offset + i128::from(ctx.member_offset(data.ty, index).unwrap_or(0));
                    pending.extend(members.iter().zip(0..).map(|(&member, index)| (member, at(index))));
                    continue;
                }
                _ => self.constant_node(constant),
            };
            if from != Node::OUTSIDE && !(is_aligned && offset % i128::from(cell_bytes) == 0) {
                // An aligned store may replace a part of this pointer.
                let exact = std::mem::replace(&mut from, self.constraints.add_node());
                self.constraints.copy(from, exact, Shift::Unknown);
            }
            let offset = offset.min(i128::from(i32::MAX));
            let extent = self.constraints.extent(Offsets::exactly(offset), ctx.store_bytes(data.ty));
            if last_store.replace((extent, from)) != Some((extent, from)) {
                self.constraints.store((address, extent), from);
            }
        }
    }

    /// The node of a constant in an initializer.
    fn constant_node(&mut self, constant: Const) -> Node {
        let ctx = self.ctx;
        let (mut base, mut offset) = (Value::from(constant), Some(0i64));
        // A constant has no part in any function, so any will do to read it by.
        while let Some((pointer, bytes)) = self.any_function.and_then(|func| constant_gep_offset(ctx, func, base)) {
            (base, offset) = (pointer, offset.and_then(|offset| offset.checked_add(bytes)));
        }
        let node = self.base_node(base);
        if offset == Some(0) || node == Node::OUTSIDE {
            return node;
        }
        let moved = self.constraints.add_node();
        self.constraints.copy(moved, node, self.constraints.shift(offset));
        moved
    }

    /// The node of a constant that is the base of an address.
    pub(crate) fn base_node(&mut self, base: Value) -> Node {
        let named = self.ctx.as_global(base).and_then(|global| {
            self.is_address_used[global] = true;
            self.globals[global]
        });
        named.map(|(_, address)| address).unwrap_or_else(|| {
            base.as_const().into_iter().for_each(|constant| self.escape_constant(constant));
            Node::OUTSIDE
        })
    }

    /// Lets every global that `constant` mentions escape.
    #[inline]
    pub(crate) fn escape_constant(&mut self, constant: Const) {
        if matches!(self.ctx.constant(constant).kind, ConstKind::Int(_) | ConstKind::Zero | ConstKind::Float(_)) {
            return;
        }
        let mut pending = vec![constant];
        while let Some(constant) = pending.pop() {
            match &self.ctx.constant(constant).kind {
                _ if !self.escaped_constants.insert(constant) => {}
                &(ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global)) => {
                    self.is_address_used[global] = true;
                    self.globals[global].into_iter().for_each(|(_, address)| self.constraints.escape(address));
                    if let GlobalKind::Alias(target) = self.ctx.global(global).kind {
                        pending.push(target);
                    }
                }
                kind => pending.extend(kind.operands()),
            }
        }
    }

    pub(crate) fn signature(&self, function: Global) -> Option<&Signature> {
        self.constraints.objects.data[self.globals[function]?.0].signature.as_ref()
    }
}
