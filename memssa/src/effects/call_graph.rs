//! Which functions call which by name, and which bodies are the ones that run.

use cranelift_entity::SecondaryMap;
use memopt_ir::{AttrKind, Context, Function, Global, Linkage, Module};

use crate::effects::library;
use crate::util::parallel::map_in_parallel;
use memopt_ir::Components;

/// Whether `global` is a function whose body in this module is the one that runs, and says all that it does.
///
/// An ODR function may be replaced by a copy that was optimized less, and so still reads what this one no longer does.
/// The body of a program's own `free` or `operator delete` does not say that it ends an object's life.
pub fn has_exact_body(ctx: &Context, global: Global) -> bool {
    let data = ctx.global(global);
    let is_plain = |attrs| !ctx.attrs(ctx.attr_list(attrs).function).has(AttrKind::Naked);
    data.function().is_some_and(|decl| decl.is_defined && decl.prologue.is_none() && is_plain(decl.attrs))
        && matches!(data.linkage, Linkage::External | Linkage::Internal | Linkage::Private)
        && !data.is_interposable()
        && !library::is_deallocator(ctx.symbol(data.name))
}

/// The direct calls between the functions that have an [exact body](has_exact_body).
pub struct CallGraph {
    components: Components<Global>,
    callees: SecondaryMap<Global, Vec<Global>>,
}

impl CallGraph {
    /// Reads the calls of `module`.
    pub fn new(module: &Module) -> Self {
        let ctx = &module.ctx;
        let bodies = || module.functions.iter().filter(|func| has_exact_body(ctx, func.global()));
        let mut callees = SecondaryMap::<Global, Vec<Global>>::new();
        let read = |func: &Function| {
            let calls = func.all_insts().filter(|&inst| func.op(inst).call_sig().is_some());
            let named = calls.filter_map(|call| ctx.as_global(func.operand(call, 0)));
            (func.global(), named.filter(|&callee| has_exact_body(ctx, callee)).collect())
        };
        for (caller, named) in map_in_parallel(&bodies().collect::<Vec<_>>(), |func| read(func)) {
            callees[caller] = named;
        }
        let mut components = Components::default();
        components.search(bodies().map(Function::global), |caller, nth| callees[caller].get(nth).copied());
        Self { components, callees }
    }

    /// The sets of functions that call one another, each after all that it calls.
    pub fn bottom_up(&self) -> impl Iterator<Item = &[Global]> {
        self.components.iter()
    }

    /// The same components in layers, each above all that its components call.
    #[doc(hidden)]
    pub fn layers(&self) -> Vec<Vec<&[Global]>> {
        let (mut layers, mut heights) = (Vec::<Vec<_>>::new(), SecondaryMap::<Global, Option<usize>>::new());
        for component in self.bottom_up() {
            let callees = component.iter().flat_map(|&member| &self.callees[member]);
            let height = callees.filter_map(|&callee| heights[callee]).max().map_or(0, |below| below + 1);
            component.iter().for_each(|&member| heights[member] = Some(height));
            layers.resize(layers.len().max(height + 1), Vec::new());
            layers[height].push(component);
        }
        layers
    }

    /// Whether the functions of a component may call themselves by name.
    pub fn is_recursive(&self, component: &[Global]) -> bool {
        component.len() > 1 || self.callees[component[0]].contains(&component[0])
    }
}
