//! Telling the optimizer what the functions of a language's runtime do.
//!
//! The description becomes attributes of the declaration, so LLVM learns it too from the printed module.

use super::{BuildError, Misuse};
use crate::{AllocKind, Attr, AttrKind, CaptureInfo, Global, GlobalKind, MemoryEffects, MemoryKind, ModRef, Module};

/// Promises about a function whose body the optimizer cannot see. A call that breaks one has undefined behavior.
///
/// Each constructor also promises that the function returns: it does not unwind, exit, loop for ever, synchronize with
/// another thread or call back into the module.
#[derive(Clone, Debug)]
pub struct FunctionEffects {
    memory: MemoryEffects,
    always_returns: bool,
    keeps_pointers: bool,
    /// The position of the parameter that is the size of a new object.
    allocates: Option<u32>,
}

impl FunctionEffects {
    /// It touches only this memory, and keeps no pointer that it is given.
    pub fn touches(memory: MemoryEffects) -> Self {
        Self { memory, always_returns: true, keeps_pointers: false, allocates: None }
    }

    /// It touches no memory.
    pub fn pure() -> Self {
        Self::touches(MemoryEffects::NONE)
    }

    /// It only reads what its pointer arguments point to.
    pub fn reads_arguments() -> Self {
        Self::touches(MemoryEffects::only(MemoryKind::Argument, ModRef::REF))
    }

    /// It touches only state that the module cannot reach, as a function that prints a number does.
    pub fn private_state() -> Self {
        Self::touches(MemoryEffects::only(MemoryKind::Inaccessible, ModRef::BOTH))
    }

    /// It returns a new, uninitialized object of as many bytes as the parameter at `size_position` says, or null.
    pub fn allocator(size_position: u32) -> Self {
        Self { allocates: Some(size_position), ..Self::private_state() }
    }

    /// It may return the pointers that it is given, or store or free them where it may write.
    #[must_use]
    pub fn may_keep_pointers(self) -> Self {
        Self { keeps_pointers: true, ..self }
    }

    /// It may unwind, exit or never end, as a failed bounds check does.
    #[must_use]
    pub fn may_not_return(self) -> Self {
        Self { always_returns: false, ..self }
    }
}

impl Module {
    /// Adds `effects` to the attributes of `function`.
    pub fn describe(&mut self, function: Global, effects: &FunctionEffects) -> Result<(), BuildError> {
        let (ctx, data) = (&self.ctx, self.ctx.global(function));
        let wrong = |problem| BuildError::in_function(ctx, function, Misuse::WrongType, problem);
        let (decl, ty) =
            data.function().zip(ctx.function_type(data.value_type)).ok_or_else(|| wrong("this is not a function"))?;
        let mut list = ctx.attr_list(decl.attrs).clone();
        let mut attrs =
            vec![Attr::Memory(effects.memory), Attr::Flag(AttrKind::NoSync), Attr::Flag(AttrKind::NoCallback)];
        if effects.always_returns {
            attrs.extend([AttrKind::NoUnwind, AttrKind::WillReturn].map(Attr::Flag));
        }
        if !effects.keeps_pointers {
            attrs.push(Attr::Flag(AttrKind::NoFree));
            for position in (0..ty.params.len()).filter(|&position| ctx.is_pointer(ty.params[position])) {
                list.set_param(position, ctx.with_attr(list.param(position), Attr::Captures(CaptureInfo::NONE)));
            }
        }
        if let Some(position) = effects.allocates {
            let takes_size = ty.params.get(position as usize).is_some_and(|&size| ctx.int_bits(size).is_some());
            if !takes_size || !ctx.is_pointer(ty.result) {
                return Err(wrong("an allocator must take its size as an integer, and return a pointer"));
            }
            attrs.extend([
                Attr::AllocKind(AllocKind::ALLOC | AllocKind::UNINITIALIZED),
                Attr::AllocSize(position, None),
            ]);
            list.result = ctx.with_attr(list.result, Attr::Flag(AttrKind::NoAlias));
        }
        list.function = attrs.into_iter().fold(list.function, |set, attr| ctx.with_attr(set, attr));
        let list = ctx.intern_attr_list(list);
        if let GlobalKind::Function(decl) = &mut self.ctx.global_mut(function).kind {
            decl.attrs = list;
        }
        Ok(())
    }
}
