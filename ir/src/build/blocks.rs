//! Blocks, the terminators that connect them, and sealing.

use cranelift_entity::EntityRef;

use super::{Builder, Misuse};
use crate::{Block, Op, Position, Type, Value};

/// How far a block of the builder has come.
#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    pub is_sealed: bool,
    pub is_terminated: bool,
}

/// Blocks by hand, for control flow that is not structured.
impl Builder<'_> {
    /// A new, empty block. It is printed where [`Builder::switch_to`] is first called on it.
    pub fn create_block(&mut self, name: &str) -> Block {
        let block = self.func.create_block();
        self.func.set_name(block, name.as_bytes());
        self.blocks.push(BlockState::default());
        block
    }

    /// Goes on at the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        match self.state(block) {
            Some(BlockState { is_terminated: false, .. }) => {
                if !self.func.is_placed(block) {
                    self.func.place_block_after(block, Some(self.last_placed));
                    self.last_placed = block;
                }
                self.current = Some(block);
            }
            Some(_) => {
                self.refuse(Misuse::TerminatedBlock, format!("block {} already has a terminator", self.label(block)));
            }
            None => _ = self.refuse(Misuse::UnknownEntity, format!("{block} was not made by this builder")),
        }
    }

    /// The block being filled. There is none after a terminator: what is built there can never run, and is dropped.
    pub fn current_block(&self) -> Option<Block> {
        self.current
    }

    /// Promises that every branch to `block` has been built. Sealing early spares the builder work.
    pub fn seal(&mut self, block: Block) {
        match self.state(block) {
            Some(BlockState { is_sealed: true, .. }) => {}
            Some(_) => {
                self.blocks[block.index() - self.first_block].is_sealed = true;
                self.ssa.seal(self.ctx, self.func, block);
            }
            None => _ = self.refuse(Misuse::UnknownEntity, format!("{block} was not made by this builder")),
        }
    }

    /// Seals every block made so far.
    pub fn seal_all(&mut self) {
        self.own_blocks().for_each(|block| self.seal(block));
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, target: Block) {
        if self.current.is_some() {
            self.inst(Op::Br, Type::VOID, &[target.into()]);
        }
    }

    /// Ends the block with a branch on an `i1`.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        let condition = self.expect_type("a condition", condition, Type::I1);
        self.inst(Op::CondBr, Type::VOID, &[condition, if_true.into(), if_false.into()]);
    }

    /// Ends the block with a branch on an integer.
    pub fn switch(&mut self, value: Value, cases: &[(i128, Block)], default: Block) {
        let ty = self.type_of(value);
        if self.ctx.int_bits(ty).is_none() {
            self.refuse(Misuse::WrongType, format!("'switch' takes an integer, not {}", self.show(&[ty])));
            return;
        }
        let mut operands = vec![value, default.into()];
        operands.extend(cases.iter().flat_map(|&(case, target)| [self.ctx.int(ty, case).into(), Value::from(target)]));
        self.inst(Op::Switch, Type::VOID, &operands);
    }

    /// Returns `value` from the function.
    pub fn ret(&mut self, value: Value) {
        let value = self.expect_type("the result", value, self.result_type());
        self.inst(Op::Ret, Type::VOID, &[value]);
    }

    /// Returns from a function that has no result.
    pub fn ret_void(&mut self) {
        if self.result_type() != Type::VOID {
            self.refuse(
                Misuse::WrongType,
                format!("the result must be {}, not void", self.show(&[self.result_type()])),
            );
        }
        self.inst(Op::Ret, Type::VOID, &[]);
    }

    /// Promises that control never comes here.
    pub fn unreachable(&mut self) {
        self.inst(Op::Unreachable, Type::VOID, &[]);
    }

    fn result_type(&self) -> Type {
        self.ctx.function_type(self.ctx.global(self.func.global()).value_type).map_or(Type::VOID, |ty| ty.result)
    }

    pub(super) fn own_blocks(&self) -> impl Iterator<Item = Block> + use<> {
        (self.first_block..self.func.block_capacity()).map(Block::new)
    }

    /// `None` for a block that is not the builder's.
    pub(super) fn state(&self, block: Block) -> Option<BlockState> {
        if block == self.root {
            return Some(BlockState { is_sealed: true, is_terminated: self.is_root_terminated });
        }
        self.blocks.get(block.index().checked_sub(self.first_block)?).copied()
    }

    pub(super) fn label(&self, block: Block) -> String {
        match self.func.name(block) {
            [] => block.to_string(),
            name => format!("'{}'", String::from_utf8_lossy(name)),
        }
    }

    /// Where the next instruction goes. After a terminator that is a new block, which nothing reaches.
    pub(super) fn position(&mut self) -> Position {
        let block = self.current.unwrap_or_else(|| self.open_dead_block());
        self.anchor.filter(|_| block == self.root).map_or(Position::End(block), Position::Before)
    }

    pub(super) fn open_dead_block(&mut self) -> Block {
        let block = self.create_block("dead");
        self.enter(block);
        block
    }

    /// Seals `block`, and goes on in it.
    pub(super) fn enter(&mut self, block: Block) {
        self.seal(block);
        self.switch_to(block);
    }

    /// Whether a terminator may have these operands.
    pub(super) fn check_edges(&mut self, operands: &[Value]) -> bool {
        let mut targets = operands.iter().filter_map(|operand| operand.as_block());
        let sealed = targets.find(|&target| self.state(target).is_none_or(|state| state.is_sealed));
        if let Some(target) = sealed {
            let problem = format!("block {} is sealed, so nothing more may branch to it", self.label(target));
            self.refuse(Misuse::EdgeIntoSealedBlock, problem);
        }
        sealed.is_none()
    }

    pub(super) fn note_terminator(&mut self) {
        match self.current.take() {
            Some(block) if block != self.root => self.blocks[block.index() - self.first_block].is_terminated = true,
            _ => self.is_root_terminated = true,
        }
    }
}
