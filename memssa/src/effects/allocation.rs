//! Calls that allocate and free memory.

use memopt_ir::{AllocKind, Attr, AttrKind, Call, FunctionDecl, Global, GlobalData, GlobalKind, Inst, Type, Value};

use super::Effects;
use super::library::{self, Role};

const ZEROED_VARIANT: &[u8] = b"alloc-variant-zeroed";

/// What new memory holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum InitialBytes {
    /// `undef`.
    Uninitialized,
    /// Zeros.
    Zero,
    /// Something else.
    Unknown,
}

/// A call that returns new memory, and that may be left out if the memory is not needed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Allocation {
    /// What the memory holds at first.
    pub initial: InitialBytes,
    /// Its size in bytes is the product of these, if it is known.
    pub size: Option<(Value, Option<Value>)>,
    /// The alignment that the call asks for, if it does.
    pub align: Option<Value>,
}

fn alloc_kind(call: &Call) -> AllocKind {
    match call.function_attrs().iter().find_map(|set| set.get(AttrKind::AllocKind)) {
        Some(Attr::AllocKind(kind)) => *kind,
        _ => AllocKind::NONE,
    }
}

impl Effects<'_> {
    /// The allocation that `inst` makes.
    pub fn allocation(&self, inst: Inst) -> Option<Allocation> {
        let call = self.func.as_call(self.ctx, inst)?;
        match self.library_function(&call).map(|known| known.role) {
            Some(Role::Allocate(size)) => {
                let align = (call.args.len() == 2).then(|| call.args[1 - size]);
                return Some(Allocation {
                    initial: InitialBytes::Uninitialized,
                    size: Some((call.args[size], None)),
                    align,
                });
            }
            Some(Role::AllocateZeroed) => {
                return Some(Allocation {
                    initial: InitialBytes::Zero,
                    size: Some((call.args[0], Some(call.args[1]))),
                    align: None,
                });
            }
            _ => {}
        }
        let kind = Some(alloc_kind(&call)).filter(|kind| kind.contains(AllocKind::ALLOC))?;
        let initial = if kind.contains(AllocKind::UNINITIALIZED) {
            InitialBytes::Uninitialized
        } else if kind.contains(AllocKind::ZEROED) {
            InitialBytes::Zero
        } else {
            InitialBytes::Unknown
        };
        let size = match call.function_attrs().iter().find_map(|set| set.get(AttrKind::AllocSize)) {
            Some(&Attr::AllocSize(size, count)) => {
                Some((call.args[size as usize], count.map(|at| call.args[at as usize])))
            }
            _ => None,
        };
        Some(Allocation {
            initial,
            size,
            align: call.find_arg(AttrKind::AllocAlign).map(|position| call.args[position]),
        })
    }

    /// The name and type of the allocator that does what the call `inst` does, and also clears the block: `calloc` for
    /// `malloc`, or the one that `"alloc-variant-zeroed"` names.
    fn zeroed_twin(&self, inst: Inst) -> Option<(&[u8], Type)> {
        let (ctx, call) = (self.ctx, self.call(inst));
        let mut strings = call.function_attrs().into_iter().flat_map(|set| set.strings());
        if let Some((_, name)) = strings.find(|&(key, _)| ctx.symbol(key) == ZEROED_VARIANT) {
            return call.target.map(|_| (ctx.symbol(name), call.sig.signature));
        }
        let name = self.library_function(&call)?.zeroed_twin().filter(|name| self.allows_builtin(name))?;
        let size = self.func.type_of(ctx, call.args[0]);
        Some((name, ctx.signature(Type::PTR, &[size, size])))
    }

    /// Whether the allocation `inst` can be made a call that also clears the block. If the module defines that
    /// allocator, this function may be a part of it.
    #[doc(hidden)]
    pub fn has_zeroed_twin(&self, inst: Inst) -> bool {
        let (ctx, call) = (self.ctx, self.call(inst));
        let is_usable = |(name, signature): (&[u8], Type)| {
            ctx.find_global(name).map(|twin| ctx.global(twin)).is_none_or(|data| {
                let is_plain = |decl: &FunctionDecl| {
                    decl.calling_convention == call.sig.calling_convention
                        && !ctx.attrs(ctx.attr_list(decl.attrs).function).has(AttrKind::NoBuiltin)
                };
                data.is_declaration() && data.value_type == signature && data.function().is_some_and(is_plain)
            })
        };
        call.sig.bundles.is_empty() && !self.is_heap_watched() && self.zeroed_twin(inst).is_some_and(is_usable)
    }

    /// The allocator that [`Effects::has_zeroed_twin`] has found.
    #[doc(hidden)]
    pub fn declare_zeroed_twin(&self, inst: Inst) -> Global {
        let (ctx, call) = (self.ctx, self.call(inst));
        let (name, signature) = self.zeroed_twin(inst).expect("the allocator has a twin");
        ctx.global_or_insert(name, |name| {
            let mut decl =
                ctx.global(call.target.expect("it is called by name")).function().expect("it is one").clone();
            let mut list = ctx.attr_list(decl.attrs).clone();
            let is_kept = |attr: &Attr| !matches!(attr, Attr::String(key, _) if ctx.symbol(*key) == ZEROED_VARIANT);
            let kind = alloc_kind(&call).without(AllocKind::UNINITIALIZED) | AllocKind::ALLOC | AllocKind::ZEROED;
            list.function = ctx.with_attr(ctx.filter_attrs(list.function, is_kept), Attr::AllocKind(kind));
            if signature != call.sig.signature {
                list.function = ctx.with_attr(list.function, Attr::AllocSize(0, Some(1)));
                list.params.clear();
            }
            (decl.attrs, decl.is_defined, decl.personality) = (ctx.intern_attr_list(list), false, None);
            GlobalData::new(name, signature, GlobalKind::Function(decl))
        })
    }

    /// Whether the allocation `inst` gives no more bytes than it is asked for. `allocsize` promises only a minimum.
    pub(crate) fn allocates_exactly(&self, inst: Inst) -> bool {
        let role = self.library_function(&self.call(inst)).map(|known| known.role);
        matches!(role, Some(Role::Allocate(_) | Role::AllocateZeroed))
    }

    /// Whether a sanitizer watches this function's allocations, and would miss a leak or a second free if one went.
    pub fn is_heap_watched(&self) -> bool {
        use AttrKind::{SanitizeAddress, SanitizeHWAddress, SanitizeMemTag, SanitizeMemory, SanitizeThread};
        let attrs = self.func.attrs(self.ctx);
        self.facts.options.is_heap_watched
            || [SanitizeAddress, SanitizeHWAddress, SanitizeMemTag, SanitizeMemory, SanitizeThread]
                .iter()
                .any(|&kind| attrs.has(kind))
    }

    /// Whether the allocation `inst` gives more alignment than its attributes and arguments say.
    pub fn is_page_aligned(&self, inst: Inst) -> bool {
        let name = |callee| self.ctx.symbol(self.ctx.global(callee).name);
        self.call(inst).target.is_some_and(|callee| library::is_page_allocator(name(callee)))
    }

    /// Whether two calls name different allocators in `"alloc-family"`, so that one need not undo the other.
    pub fn are_families_mismatched(&self, first: Inst, second: Inst) -> bool {
        let family = |inst| {
            let mut strings = self.call(inst).function_attrs().into_iter().flat_map(|set| set.strings());
            strings.find(|&(key, _)| self.ctx.symbol(key) == b"alloc-family").map(|(_, name)| name)
        };
        family(first).zip(family(second)).is_some_and(|(ours, theirs)| ours != theirs)
    }

    /// The pointer that `inst` frees.
    pub fn freed_pointer(&self, inst: Inst) -> Option<Value> {
        let call = self.func.as_call(self.ctx, inst)?;
        if self.library_function(&call).is_some_and(|known| known.role == Role::Free) {
            return Some(call.args[0]);
        }
        let frees = alloc_kind(&call).contains(AllocKind::FREE);
        frees.then(|| call.find_arg(AttrKind::AllocatedPointer)).flatten().map(|position| call.args[position])
    }
}
