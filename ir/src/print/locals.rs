//! How one function's values are spelled: by their names, made unique, or else by counting.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::print::names::NameMap;
use crate::{Function, Type, Value, ValueKind};

/// What an erased instruction, or one with no result, has in place of a number.
pub(super) const NO_NUMBER: u32 = u32::MAX;

/// For a value with no name, its number. For one with a name, the suffix that makes that unique, if it needs one.
#[derive(Default)]
pub(crate) struct Locals {
    args: Vec<u32>,
    blocks: Vec<u32>,
    insts: Vec<u32>,
    named: Vec<Value>,
}

impl Locals {
    /// Forgets the previous function, and numbers `func`.
    pub fn number(&mut self, func: &Function) {
        let counts = [func.args().len(), func.block_capacity(), func.inst_capacity()];
        for (numbers, count) in [&mut self.args, &mut self.blocks, &mut self.insts].into_iter().zip(counts) {
            numbers.clear();
            numbers.resize(count, NO_NUMBER);
        }
        self.named.clear();
        let mut next = 0;
        let mut visit = |slot: &mut u32, value: Value| match func.name(value) {
            [] => (*slot, next) = (next, next + 1),
            _ => self.named.push(value),
        };
        for arg in func.args() {
            visit(&mut self.args[arg.index()], arg.into());
        }
        for block in func.blocks() {
            visit(&mut self.blocks[block.index()], block.into());
            for inst in func.insts(block).filter(|&inst| func.inst_type(inst) != Type::VOID) {
                visit(&mut self.insts[inst.index()], inst.into());
            }
        }
        self.make_names_unique(func);
    }

    /// The value that had a name first keeps it. The others add a number from one counter, as in LLVM.
    fn make_names_unique(&mut self, func: &Function) {
        let mut owners = NameMap::with_capacity(self.named.len() / 4);
        let age = |value: Value| (func.name_age(value), value);
        let mut later = Vec::new();
        for &value in &self.named {
            let owner = owners.slot(func.name(value).into());
            match owner.expand() {
                Some(older) if age(older) < age(value) => later.push(value),
                younger => {
                    *owner = value.into();
                    later.extend(younger);
                }
            }
        }
        later.sort_by_key(|&value| age(value));
        let (mut suffix, mut made) = (0u32, FxHashSet::default());
        for value in later {
            loop {
                suffix += 1;
                let candidate = [func.name(value), suffix.to_string().as_bytes()].concat();
                if owners.get(&candidate).is_none() && made.insert(candidate) {
                    break;
                }
            }
            match value.kind() {
                ValueKind::Inst(inst) => self.insts[inst.index()] = suffix,
                ValueKind::Arg(arg) => self.args[arg.index()] = suffix,
                ValueKind::Block(block) => self.blocks[block.index()] = suffix,
                ValueKind::Const(_) => unreachable!("a constant has no name"),
            }
        }
    }

    /// The values that have names, in the order they are printed, each with its suffix if it needs one.
    pub fn named(&self) -> impl Iterator<Item = (Value, Option<u32>)> {
        self.named.iter().map(|&value| (value, Some(self.get(value)).filter(|&suffix| suffix != NO_NUMBER)))
    }

    #[inline(always)]
    pub fn get(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst.index()],
            ValueKind::Arg(arg) => self.args[arg.index()],
            ValueKind::Block(block) => self.blocks[block.index()],
            ValueKind::Const(_) => NO_NUMBER,
        }
    }
}
