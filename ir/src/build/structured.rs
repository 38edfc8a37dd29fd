//! Conditionals and loops, which make and seal their own blocks.

use super::{Builder, Misuse};
use crate::{Block, Value};

/// The conditionals and loops that have been begun and not ended, innermost last.
#[derive(Default)]
pub(super) struct Nesting {
    conditionals: Vec<Conditional>,
    loops: Vec<Loop>,
}

struct Conditional {
    /// Where the current arm goes when it ends.
    join: Block,
    has_else: bool,
    /// How many loops are around it.
    loop_depth: usize,
}

struct Loop {
    header: Block,
    /// Where `continue` goes, once there is one.
    step: Option<Block>,
    is_in_step: bool,
    exit: Block,
    /// How many conditionals are around it.
    conditional_depth: usize,
}

impl Nesting {
    pub fn is_empty(&self) -> bool {
        self.conditionals.is_empty() && self.loops.is_empty()
    }
}

/// Structured control flow. Any arm or body may return, break or continue.
///
/// The methods that take closures suit fixed code. The `begin_` and `end_` methods that they are made of suit a walk
/// over a syntax tree, which has state to lend and errors to return.
impl Builder<'_> {
    /// `if condition { then }`
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.begin_if(condition);
        then(self);
        self.end_if();
    }

    /// `if condition { then } else { otherwise }`
    pub fn if_else(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        self.begin_if(condition);
        then(self);
        self.begin_else();
        otherwise(self);
        self.end_if();
    }

    /// `while condition { body }`
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        self.begin_loop();
        let condition = condition(self);
        self.break_unless(condition);
        body(self);
        self.end_loop();
    }

    /// `do { body } while condition`
    pub fn do_while(&mut self, body: impl FnOnce(&mut Self), condition: impl FnOnce(&mut Self) -> Value) {
        self.begin_loop();
        body(self);
        self.begin_step();
        let condition = condition(self);
        self.end_loop_while(condition);
    }

    /// Starts the arm that runs if `condition` holds.
    pub fn begin_if(&mut self, condition: Value) {
        let (then, join) = (self.create_block("if.then"), self.create_block("if.end"));
        self.branch(condition, then, join);
        self.enter(then);
        self.nesting.conditionals.push(Conditional { join, has_else: false, loop_depth: self.nesting.loops.len() });
    }

    /// Ends the first arm of the innermost conditional, and starts the second.
    pub fn begin_else(&mut self) {
        let Some(open) = self.take_conditional("begin_else") else { return };
        if open.has_else {
            self.refuse(Misuse::Unbalanced, "a conditional has only one 'begin_else'".into());
        }
        let join = self.create_block("if.end");
        self.jump(join);
        self.func.set_name(open.join, b"if.else");
        self.enter(open.join);
        self.nesting.conditionals.push(Conditional { join, has_else: true, ..open });
    }

    /// Ends the innermost conditional.
    pub fn end_if(&mut self) {
        if let Some(open) = self.take_conditional("end_if") {
            self.jump(open.join);
            self.enter(open.join);
        }
    }

    /// Starts a loop, which repeats until something leaves it.
    pub fn begin_loop(&mut self) {
        let (header, exit) = (self.create_block("loop"), self.create_block("loop.end"));
        self.jump(header);
        self.switch_to(header);
        let conditional_depth = self.nesting.conditionals.len();
        self.nesting.loops.push(Loop { header, step: None, is_in_step: false, exit, conditional_depth });
    }

    /// Leaves the innermost loop if `condition` does not hold.
    pub fn break_unless(&mut self, condition: Value) {
        let Some(exit) = self.innermost_loop("break_unless").map(|open| open.exit) else { return };
        let body = self.create_block("loop.body");
        self.branch(condition, body, exit);
        self.enter(body);
    }

    /// Leaves the innermost loop.
    pub fn break_loop(&mut self) {
        if let Some(exit) = self.innermost_loop("break_loop").map(|open| open.exit) {
            self.jump(exit);
        }
    }

    /// Skips to the step of the innermost loop, or to its next round if it has no step.
    pub fn continue_loop(&mut self) {
        let Some(&Loop { header, step, is_in_step, .. }) = self.innermost_loop("continue_loop") else { return };
        if is_in_step {
            return self.jump(header);
        }
        let step = step.unwrap_or_else(|| self.create_block("loop.step"));
        self.nesting.loops.last_mut().expect("it has just been found").step = Some(step);
        self.jump(step);
    }

    /// Starts the part of the innermost loop that `continue` leads to: the test of a `do`, or the increment of a `for`.
    pub fn begin_step(&mut self) {
        let open = self.take_loop("begin_step");
        self.nesting.loops.extend(open);
    }

    /// Ends the innermost loop with a jump back to its start.
    pub fn end_loop(&mut self) {
        if let Some(open) = self.take_loop("end_loop") {
            self.jump(open.header);
            self.seal(open.header);
            self.enter(open.exit);
        }
    }

    /// Ends the innermost loop, which repeats if `condition` holds. Compute that after [`Builder::begin_step`].
    pub fn end_loop_while(&mut self, condition: Value) {
        if let Some(open) = self.take_loop("end_loop_while") {
            self.branch(condition, open.header, open.exit);
            self.seal(open.header);
            self.enter(open.exit);
        }
    }

    fn innermost_loop(&mut self, method: &str) -> Option<&Loop> {
        if self.nesting.loops.is_empty() {
            self.refuse(Misuse::Unbalanced, format!("'{method}' is outside any loop"));
        }
        self.nesting.loops.last()
    }

    fn take_conditional(&mut self, method: &str) -> Option<Conditional> {
        let Nesting { conditionals, loops } = &mut self.nesting;
        let open = conditionals.pop_if(|open| open.loop_depth == loops.len());
        if open.is_none() {
            self.refuse(Misuse::Unbalanced, format!("'{method}' does not match a 'begin_if'"));
        }
        open
    }

    /// Also moves on to the loop's step.
    fn take_loop(&mut self, method: &str) -> Option<Loop> {
        let Nesting { conditionals, loops } = &mut self.nesting;
        let Some(open) = loops.pop_if(|open| open.conditional_depth == conditionals.len()) else {
            self.refuse(Misuse::Unbalanced, format!("'{method}' does not match a 'begin_loop'"));
            return None;
        };
        if let Some(step) = open.step {
            self.jump(step);
            self.enter(step);
        }
        Some(Loop { step: None, is_in_step: true, ..open })
    }
}
