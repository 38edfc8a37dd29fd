//! Chooses the triple and the data layout of a module that is being read.

use super::ParseOptions;
use crate::{Context, DataLayout, Module};

/// An empty module for the target that the input and the options name.
///
/// The triple and the layout come with their offsets in the input, and an error with the offset of the one at fault.
pub(crate) fn empty_module(
    triple: (Vec<u8>, usize),
    layout: (String, usize),
    options: &ParseOptions,
) -> Result<Module, (usize, String)> {
    let triple = options.triple.clone().map_or(triple, |triple| (triple.into_bytes(), 0));
    let (mut layout, offset) = options.data_layout.clone().map_or(layout, |layout| (layout, 0));
    let name = String::from_utf8_lossy(&triple.0);
    if layout.is_empty() && options.data_layout.is_none() && !name.is_empty() && !name.starts_with("unknown") {
        let Some(implied) = DataLayout::for_triple(&name) else {
            return Err((
                triple.1,
                format!("the data layout of '{name}' is not known: state one, or pass -data-layout"),
            ));
        };
        layout = implied.into();
    }
    let mut ctx = Context::new(DataLayout::parse(&layout).map_err(|message| (offset, message.to_string()))?);
    ctx.set_triple(&triple.0);
    Ok(Module { id: options.name.clone(), data_layout_text: layout, ..Module::new(ctx) })
}
