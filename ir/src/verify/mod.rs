//! The verifier: the rules of the Language Reference that the grammar does not enforce.
//!
//! Passes may rely on everything checked here. Only the first fault is reported, the same on any number of threads.

/// Returns the broken rule, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $rule:literal) => {
        if !$condition {
            return Err(std::borrow::Cow::Borrowed($rule));
        }
    };
    ($condition:expr, $rule:literal, $($argument:expr),+) => {
        if !$condition {
            return Err(format!($rule, $($argument),+).into());
        }
    };
}

mod attachments;
mod attributes;
mod body;
mod calls;
mod debug_info;
mod exceptions;
mod globals;
mod inline_asm;
mod instructions;
mod tbaa;
pub(crate) mod typing;

use std::fmt;

use self::body::{BodyChecker, Memo};
use crate::support::parallel::{batches, map_heaviest_first};
use crate::{Context, Function, Global, Inst, Md, Module};

/// The outcome of one check: nothing, or the rule that is broken.
type Check<T = ()> = Result<T, std::borrow::Cow<'static, str>>;

/// The instructions that a thread takes at a time.
const BATCH_INSTS: usize = 4096;

/// Whether an access may have `tag` as its `!tbaa`. As in LLVM, the tags inside a `!tbaa.struct` are not verified, so a
/// pass asks before it puts one on an access.
pub fn is_tbaa_tag(ctx: &Context, tag: Md) -> bool {
    tbaa::Types::default().check_tag(ctx, tag).is_ok()
}

/// What a fault is in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Subject {
    /// The module as a whole.
    Module,
    /// A global, or a function's header.
    Global(Global),
    /// An instruction of this function.
    Inst(Global, Inst),
    /// A metadata node.
    Node(Md),
}

/// A broken rule.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct VerifyError {
    /// The rule.
    pub message: String,
    /// What breaks it.
    pub subject: Subject,
    /// Whether dropping the debug information would mend it.
    pub is_in_debug_info: bool,
}

impl VerifyError {
    fn new(subject: Subject, rule: impl Into<String>) -> Self {
        Self { message: rule.into(), subject, is_in_debug_info: false }
    }

    fn in_debug_info(subject: Subject, rule: impl Into<String>) -> Self {
        Self { is_in_debug_info: true, ..Self::new(subject, rule) }
    }

    /// The message, and under it the instruction at fault if that is in `func`.
    pub fn describe(&self, ctx: &Context, func: &Function) -> String {
        match self.subject {
            Subject::Inst(global, inst) if global == func.global() => {
                format!("{self}\n{}", crate::print::FunctionPrinter::new(ctx, func).inst(inst))
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for VerifyError {}

/// Checks the globals, the metadata and every body, using the threads of the current rayon pool.
pub fn verify_module(module: &Module) -> Result<(), VerifyError> {
    let ctx = &module.ctx;
    globals::check_all(ctx)?;
    debug_info::check_nodes(module)?;
    let batches = batches(&module.functions, BATCH_INSTS, Function::inst_capacity);
    let check =
        |memo: &mut Memo, batch: &&[Function]| batch.iter().try_for_each(|func| BodyChecker::check(ctx, func, memo));
    map_heaviest_first(&batches, |batch| batch.iter().map(Function::inst_capacity).sum(), Memo::default, check)
        .into_iter()
        .collect()
}

/// Checks one body, in near-linear time.
pub fn verify_function(ctx: &Context, func: &Function) -> Result<(), VerifyError> {
    BodyChecker::check(ctx, func, &mut Memo::default())
}
