//! Inputs: the arguments, the memory and the callees' results that a function runs on.
//!
//! An input is a seed and a few wishes. Nothing is generated until a run asks for it, so a loaded pointer is a pointer
//! and a loaded integer is an integer, however deep the function follows its data structures.

pub(crate) mod steering;
mod values;
pub(crate) mod world;

use std::ops::Range;

use memopt_ir::{ConstKind, Context, Function};
use rustc_hash::FxHashMap;

use crate::values::Number;

/// How far an input goes to break a function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Temper {
    /// Small numbers and separate objects, which get far into real code.
    Calm,
    /// Also extreme numbers, pointers that alias, and callees that unwind, free and never return.
    Hostile,
    /// Also poison and `undef`, and pointers that are misaligned, dangling or one past the end.
    Wild,
}

/// What one choice is to be.
#[derive(Clone, PartialEq, Debug)]
pub(crate) enum Wish {
    Bits(u128),
    Undef,
    Poison,
    /// A pointer to a new object.
    Fresh,
    /// A pointer at this offset from the anchor of the object with this key.
    Into(u64, i64),
    /// A pointer with that address, to an object that has been freed.
    Twin(u64, i64),
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub seed: u64,
    pub temper: Temper,
    /// Whether functions that have a body are treated like unknown ones.
    pub uses_stand_ins: bool,
    pub wishes: FxHashMap<u64, Wish>,
    /// From the choice with this number on, this seed counts. So an input can keep its start and vary its end.
    pub reseeds: Vec<(usize, u64)>,
    /// The objects that are cut down, each to these offsets from its anchor.
    pub extents: FxHashMap<u64, Range<i64>>,
}

impl Input {
    pub fn new(seed: u64, temper: Temper, uses_stand_ins: bool) -> Self {
        Self {
            seed,
            temper,
            uses_stand_ins,
            wishes: FxHashMap::default(),
            reseeds: Vec::new(),
            extents: FxHashMap::default(),
        }
    }
}

/// Inputs that have reached far into one function. They still do after a pass has changed it, so a later check of that
/// function can start from them.
#[derive(Default, Debug)]
pub struct Corpus {
    pub(crate) inputs: Vec<Input>,
    /// For each block, the place among those of one that has reached it.
    pub(crate) witnesses: cranelift_entity::SecondaryMap<memopt_ir::Block, Option<u32>>,
    /// For each block, how many searches have failed to reach it.
    pub(crate) failures: cranelift_entity::SecondaryMap<memopt_ir::Block, u8>,
}

/// The constants of the functions under test. Their boundaries are where wrong rewrites show.
#[derive(Default)]
pub(crate) struct Pool {
    pub integers: Vec<Number>,
    pub floats: Vec<(u32, Number)>,
}

impl Pool {
    pub fn add(&mut self, ctx: &Context, func: &Function) {
        let mut pending: Vec<_> =
            func.all_insts().flat_map(|inst| func.operands(inst)).filter_map(|operand| operand.as_const()).collect();
        while let Some(constant) = pending.pop() {
            let data = ctx.constant(constant);
            match (&data.kind, ctx.as_int(constant), ctx.type_kind(data.ty)) {
                (_, Some(integer), _) => self.integers.push(integer.signed().into()),
                (&ConstKind::Float([low, high]), _, memopt_ir::TypeKind::Float(kind)) => {
                    self.floats.push((kind.bits(), (u128::from(high) << 64 | u128::from(low)).into()));
                }
                (kind, ..) => pending.extend(kind.operands().iter().take(16)),
            }
        }
        self.integers.sort();
        self.integers.dedup();
    }
}
