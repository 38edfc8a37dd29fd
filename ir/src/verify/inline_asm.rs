//! That the constraints of inline assembly agree with the type it is called with.

use super::Check;
use crate::{AttrKind, CallSigData, Context, FunctionType, InlineAsm, Type};

/// `labels` is the number of indirect targets of a `callbr`.
pub(super) fn check(
    ctx: &Context,
    asm: &InlineAsm,
    sig: &CallSigData,
    signature: &FunctionType,
    labels: usize,
) -> Check {
    let text = ctx.symbol(asm.constraints);
    let (mut outputs, mut inputs, mut label_count, mut has_clobber, mut has_input) = (0, 0, 0, false, false);
    for constraint in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
        let is_indirect = constraint.iter().take(2).any(|&byte| byte == b'*');
        ensure!(
            constraint.iter().any(|byte| !b"=*&%~!".contains(byte)),
            "a constraint of this inline assembly is empty"
        );
        ensure!(constraint[0] == b'~' || !has_clobber, "the clobbers of inline assembly come last");
        ensure!(constraint[0] != b'=' || !has_input, "the outputs of inline assembly come first");
        match constraint[0] {
            b'~' => has_clobber = true,
            b'!' => (label_count, has_input) = (label_count + 1, true),
            b'=' if !is_indirect => outputs += 1,
            first => {
                let has_type = ctx.attrs(ctx.attr_list(sig.attrs).param(inputs)).has(AttrKind::ElementType);
                ensure!(has_type == is_indirect, "exactly the indirect operands of inline assembly have 'elementtype'");
                (inputs, has_input) = (inputs + 1, has_input || first != b'=');
            }
        }
    }
    let results = match ctx.struct_body(signature.result) {
        Some(body) => Some(body.fields.len()).filter(|&count| count > 1),
        None => Some(usize::from(signature.result != Type::VOID)),
    };
    ensure!(results == Some(outputs), "the result of inline assembly does not match its output constraints");
    ensure!(
        !signature.variadic && inputs == signature.params.len(),
        "the arguments of inline assembly do not match its constraints"
    );
    ensure!(label_count == labels, "the labels of inline assembly do not match its constraints");
    Ok(())
}
