//! The code that a run executes.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use memopt_ir::{AttrList, Context, Function, Global, Module};

/// A module's tables and bodies, perhaps with one body replaced.
#[derive(Clone)]
pub struct Program<'m> {
    pub(crate) ctx: &'m Context,
    bodies: Arc<[Option<&'m Function>]>,
    replacement: Option<&'m Function>,
    other_attrs: Option<(Global, AttrList)>,
}

impl<'m> Program<'m> {
    /// The program that `module`, which has been verified, is.
    pub fn new(module: &'m Module) -> Self {
        let mut bodies = vec![None; module.ctx.globals().count()];
        module.functions.iter().for_each(|func| bodies[func.global().index()] = Some(func));
        Self { ctx: &module.ctx, bodies: bodies.into(), replacement: None, other_attrs: None }
    }

    /// The same program, in which `func` is the body of its function.
    #[must_use]
    pub fn with_body(&self, func: &'m Function) -> Self {
        Self { replacement: Some(func), ..self.clone() }
    }

    /// The same program, in which `function` has these attributes.
    #[must_use]
    pub fn with_attrs(&self, function: Global, attrs: AttrList) -> Self {
        Self { other_attrs: Some((function, attrs)), ..self.clone() }
    }

    pub(crate) fn attrs(&self, function: Global) -> AttrList {
        match self.other_attrs {
            Some((global, attrs)) if global == function => attrs,
            _ => self.ctx.global(function).function().map_or(AttrList::EMPTY, |decl| decl.attrs),
        }
    }

    pub(crate) fn body(&self, function: Global) -> Option<&'m Function> {
        self.replacement.filter(|func| func.global() == function).or_else(|| *self.bodies.get(function.index())?)
    }

    pub(crate) fn name(&self, global: Global) -> &'m [u8] {
        self.ctx.symbol(self.ctx.global(global).name)
    }
}
