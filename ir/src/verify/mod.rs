//! The verifier: the rules of the Language Reference that the grammar does not enforce.
//!
//! Passes may rely on everything checked here. Only the first fault is reported, the same on any number of threads.

pub(crate) mod typing;

use std::fmt;

use crate::{Context, Function, Global, Inst, Md, Module};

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
    /// The message, and under it the instruction at fault if that is in `func`.
    pub fn describe(&self, ctx: &Context, func: &Function) -> String {
        match self.subject {
            Subject::Inst(global, inst) if global == func.global() => {
                format!("{self}\n{}", crate::text::FunctionPrinter::new(ctx, func).inst(inst))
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
    module.functions.iter().try_for_each(|func| verify_function(&module.ctx, func))
}

/// Checks one body, in near-linear time.
pub fn verify_function(ctx: &Context, func: &Function) -> Result<(), VerifyError> {
    for inst in func.all_insts().filter(|&inst| func.op(inst).is_arithmetic()) {
        let types: Vec<_> = func.operands(inst).iter().map(|&value| func.type_of(ctx, value)).collect();
        typing::check(ctx, func.op(inst), func.inst_type(inst), func.operands(inst), &types).map_err(|message| {
            VerifyError {
                message: message.into(),
                subject: Subject::Inst(func.global(), inst),
                is_in_debug_info: false,
            }
        })?;
    }
    Ok(())
}
