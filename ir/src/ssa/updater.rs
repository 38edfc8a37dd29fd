//! Repairs SSA form for one value that has several definitions.

use rustc_hash::FxHashMap;

use super::{SsaBuilder, Variable};
use crate::{Block, Context, Function, Inst, Type, Value};

/// How many phis of a block are compared with a new one, and how many edges they may have. A twin that is missed is
/// only a redundant phi.
const TWIN_SEARCH_LIMIT: usize = 16;

/// Finds the value that reaches a block of a finished function, adding phis as needed.
///
/// All definitions come before the first question. On a path with no definition the value is `undef`.
pub struct SsaUpdater {
    builder: SsaBuilder,
    variable: Variable,
    /// The defining blocks, each with its value on entry once that has been asked for.
    defining: FxHashMap<Block, Option<Value>>,
}

impl SsaUpdater {
    /// An updater for a value of type `ty`.
    pub fn new(ty: Type) -> Self {
        let mut builder = SsaBuilder::sealed();
        Self { variable: builder.declare(ty), builder, defining: FxHashMap::default() }
    }

    /// States the value at the end of `block`.
    pub fn define(&mut self, block: Block, value: Value) {
        self.builder.write(self.variable, block, value);
        self.defining.insert(block, None);
    }

    /// The value on entry to `block`, before any definition of its own.
    pub fn value_at_start(&mut self, ctx: &Context, func: &mut Function, block: Block) -> Value {
        match self.defining.get(&block) {
            None => self.value_at_end(ctx, func, block),
            Some(&Some(known)) => func.resolve(known),
            Some(None) => {
                let first_new = self.builder.phis().len();
                let value = self.builder.read_at_start(ctx, func, self.variable, block);
                self.reuse_twins(func, first_new);
                self.defining.insert(block, Some(value));
                func.resolve(value)
            }
        }
    }

    /// The value at the end of `block`.
    pub fn value_at_end(&mut self, ctx: &Context, func: &mut Function, block: Block) -> Value {
        let first_new = self.builder.phis().len();
        let value = self.builder.read(ctx, func, self.variable, block);
        self.reuse_twins(func, first_new);
        func.resolve(value)
    }

    /// The phis that this updater has added and that are still in the function.
    pub fn created_phis<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Inst> + 'a {
        self.builder.phis().iter().copied().filter(|&phi| func.is_live(phi))
    }

    fn reuse_twins(&self, func: &mut Function, first_new: usize) {
        for &phi in self.builder.phis()[first_new..].iter().rev() {
            if func.is_live(phi) && func.incoming(phi).len() <= TWIN_SEARCH_LIMIT {
                let twin = func.phis(func.block_of(phi)).take(TWIN_SEARCH_LIMIT).find(|&old| is_twin(func, phi, old));
                if let Some(twin) = twin {
                    func.replace_and_erase(phi, twin);
                }
            }
        }
    }
}

/// Whether `old` takes the same value as `new` on every edge, and has no flags that could make it poison.
fn is_twin(func: &Function, new: Inst, old: Inst) -> bool {
    let as_old = |value: Value| if value == new.into() { old.into() } else { value };
    old != new
        && func.inst_type(old) == func.inst_type(new)
        && func.flags(old) == func.flags(new)
        && func.incoming(new).all(|(value, from)| func.incoming_from(old, from) == Some(as_old(value)))
}
