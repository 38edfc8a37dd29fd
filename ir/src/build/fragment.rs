//! Lending a builder in the middle of a finished function.
//!
//! After an error the function is left half edited, and is not to be used.

use super::{BuildError, Builder, Misuse};
use crate::{Context, Cursor, Function, Inst, Op, Position, Value};

/// What [`Function::map_insts`] is to do with an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Rewrite {
    /// Leave it, after whatever has been built.
    Keep,
    /// Erase it. Nothing may use its result.
    Remove,
    /// Erase it, and give its users this value.
    Replace(Value),
}

impl Cursor<'_> {
    /// Inserts what `fragment` builds, which may branch, loop and return. The cursor ends up after it.
    ///
    /// The block is split only if the fragment branches. The cursor must be before an instruction other than a phi or
    /// a pad. After an error the function is not to be used.
    pub fn build(&mut self, fragment: impl FnOnce(&mut Builder)) -> Result<(), BuildError> {
        let without_value = |builder: &mut Builder| {
            fragment(builder);
            None
        };
        self.lend(without_value).map(drop)
    }

    /// Like [`Cursor::build`], for a fragment that computes a value.
    pub fn build_value(&mut self, fragment: impl FnOnce(&mut Builder) -> Value) -> Result<Value, BuildError> {
        Ok(self.lend(|builder| Some(fragment(builder)))?.expect("a value goes in, so one comes out"))
    }

    fn lend(&mut self, fragment: impl FnOnce(&mut Builder) -> Option<Value>) -> Result<Option<Value>, BuildError> {
        let anchor = match self.position {
            Position::Before(anchor) if self.func.is_live(anchor) && can_precede(self.func.op(anchor)) => anchor,
            _ => {
                let problem = "a fragment must go before an instruction other than a phi or a pad";
                return Err(BuildError::in_function(self.ctx, self.func.global(), Misuse::InvalidIr, problem));
            }
        };
        let root = self.func.block_of(anchor);
        let mut builder = Builder::new(self.ctx, self.func, root, Some(anchor));
        builder.location = self.location;
        let result = fragment(&mut builder);
        Ok(builder.finish(result)?.1)
    }
}

fn can_precede(op: Op) -> bool {
    op != Op::Phi && !op.is_pad()
}

impl Function {
    /// Maps each instruction to none, one or several: `map` builds what goes before it, and says what becomes of it.
    ///
    /// Phis, pads and what `map` builds are not visited, and a terminator must be kept. The last instruction comes
    /// first, so that splitting a block again and again stays linear. After an error the function is not to be used.
    pub fn map_insts(
        &mut self,
        ctx: &Context,
        mut map: impl FnMut(&mut Builder, Inst) -> Rewrite,
    ) -> Result<(), BuildError> {
        let insts: Vec<Inst> = self.all_insts().filter(|&inst| can_precede(self.op(inst))).collect();
        let mut removed = Vec::new();
        for &inst in insts.iter().rev() {
            let mut rewrite = Rewrite::Keep;
            let value = Cursor::before(ctx, self, inst).lend(|builder| {
                rewrite = map(builder, inst);
                if rewrite != Rewrite::Keep && builder.func.op(inst).is_terminator() {
                    builder.refuse(Misuse::UnterminatedBlock, "'map_insts' must keep a terminator".into());
                }
                let Rewrite::Replace(value) = rewrite else { return None };
                Some(builder.expect_type("a replacement", value, builder.func.inst_type(inst)))
            })?;
            match (rewrite, value) {
                (Rewrite::Remove, _) => {
                    self.erase(inst);
                    removed.push(inst);
                }
                (_, Some(value)) if value != inst.into() => self.replace_and_erase(inst, value),
                _ => {}
            }
        }
        match removed.into_iter().find(|&inst| self.is_used(inst)) {
            Some(inst) => {
                let problem = format!("the result of a removed '{}' is still used", self.op(inst).keyword());
                Err(BuildError::in_function(ctx, self.global(), Misuse::InvalidIr, &problem))
            }
            None => Ok(()),
        }
    }
}
