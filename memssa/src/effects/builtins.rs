//! When a call may be taken for one of the C library, and when a function may gain such a call.

use memopt_ir::{AttrKind, AttrList, Call, FunctionDecl, Global, GlobalData, GlobalKind, Type};

use super::library::{self, LibraryFunction};
use super::{Effects, library_attributes};

impl<'a> Effects<'a> {
    /// The library function that `call` is allowed to be taken for.
    #[inline]
    pub(super) fn library_function(&self, call: &Call) -> Option<&'static LibraryFunction> {
        let target = call.target?;
        self.facts.library_function(target).filter(|_| self.may_be_builtin(call, target))
    }

    fn may_be_builtin(&self, call: &Call, target: Global) -> bool {
        library::is_c_convention(call.sig.calling_convention)
            && (!call.has(AttrKind::NoBuiltin) || call.has(AttrKind::Builtin))
            && !call.has(AttrKind::StrictFP)
            && self.allows_builtin(self.ctx.symbol(self.ctx.global(target).name))
    }

    /// Whether this function may rely on, and so also gain a call of, the library function `name`.
    pub fn allows_builtin(&self, name: &[u8]) -> bool {
        !self.func.attrs(self.ctx).strings().any(|(key, _)| {
            let key = self.ctx.symbol(key);
            key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name)
        })
    }

    /// The name of the C function that `call` calls, if the call may be replaced by other code that does the same.
    #[doc(hidden)]
    #[inline]
    pub fn replaceable_builtin(&self, call: &Call) -> Option<&'a [u8]> {
        let target = call.target?;
        let is_known = self.facts.library_function(target).is_some() || library::is_formatter(self.ctx, target);
        let is_plain = call.sig.bundles.is_empty() && call.sig.calling_convention == 0;
        (is_known && is_plain && self.may_be_builtin(call, target) && !self.is_guaranteed_tail_call(call.inst))
            .then(|| self.ctx.symbol(self.ctx.global(target).name))
    }

    /// The C function `name`, which is declared if need be. `None` if this function may not gain a call of it, or if the
    /// module gives the name to something else.
    #[doc(hidden)]
    pub fn declare_builtin(&self, name: &str, result: Type, params: &[Type]) -> Option<Global> {
        let (ctx, signature) = (self.ctx, self.ctx.signature(result, params));
        // Elsewhere the C library may be absent, or want an `int` extended or passed in another way.
        let is_plain_target = ctx.triple().is_empty() || ctx.has_known_architecture();
        if !is_plain_target || !self.allows_builtin(name.as_bytes()) || ctx.data_layout().program_address_space() != 0 {
            return None;
        }
        let global = ctx.global_or_insert(name.as_bytes(), |symbol| {
            let known = library::named(name).and_then(|known| Some((known, known.effects?)));
            let mut decl = FunctionDecl::default();
            decl.attrs = known.map_or(AttrList::EMPTY, |(known, memory)| {
                library_attributes::extended(ctx, AttrList::EMPTY, known, memory, params.len())
            });
            GlobalData::new(symbol, signature, GlobalKind::Function(decl))
        });
        let (data, decl) = (ctx.global(global), ctx.global(global).function()?);
        let is_opaque = ctx.attrs(ctx.attr_list(decl.attrs).function).has(AttrKind::NoBuiltin);
        (!decl.is_defined && decl.calling_convention == 0 && data.value_type == signature && !is_opaque)
            .then_some(global)
    }
}
