//! Taking globals out of a module. Like an erased instruction, an erased global keeps its index.

use cranelift_entity::EntitySet;

use crate::{Attachments, Const, ConstKind, Context, DebugLocation, Global, GlobalKind, Linkage, Module, Value};

impl Context {
    /// Whether `constant` is built from the address of an erased global.
    pub(crate) fn mentions_erased(&self, constant: Const) -> bool {
        if matches!(self.constant(constant).kind, ConstKind::Int(_)) {
            return false;
        }
        let mut pending: smallvec::SmallVec<[Const; 4]> = smallvec::smallvec![constant];
        while let Some(constant) = pending.pop() {
            let kind = &self.constant(constant).kind;
            if kind.global().is_some_and(|global| self.global(global).is_erased) {
                return true;
            }
            pending.extend_from_slice(kind.operands());
        }
        false
    }
}

impl ConstKind {
    /// The global that this constant itself names.
    #[doc(hidden)]
    pub fn global(&self) -> Option<Global> {
        match *self {
            Self::Global(it) | Self::DsoLocalEquivalent(it) | Self::NoCfi(it) | Self::BlockAddress(it, _) => Some(it),
            _ => None,
        }
    }
}

impl Module {
    /// Drops the bodies and initializers of `globals`, which leaves them declarations.
    #[doc(hidden)]
    pub fn drop_definitions(&mut self, globals: &[Global]) {
        let mut dropped = EntitySet::new();
        for &global in globals {
            dropped.insert(global);
            let data = self.ctx.global_mut(global);
            (data.linkage, data.comdat, data.metadata) = (Linkage::External, None, Attachments::EMPTY);
            match &mut data.kind {
                GlobalKind::Variable(variable) => variable.initializer = None,
                GlobalKind::Function(decl) => {
                    (decl.is_defined, decl.personality, decl.prefix, decl.prologue) = (false, None, None, None);
                }
                kind => *kind = GlobalKind::Variable(crate::Variable::default()),
            }
        }
        self.functions.retain(|func| !dropped.contains(func.global()));
    }

    /// Removes `globals`, which only one another and metadata name. Metadata gets `null` in their place.
    #[doc(hidden)]
    pub fn erase_globals(&mut self, globals: &[Global]) {
        if globals.is_empty() {
            return;
        }
        self.drop_definitions(globals);
        globals.iter().for_each(|&global| self.ctx.erase_global(global));
        self.ctx.clear_erased_from_metadata();
        let ctx = &self.ctx;
        let clear = |value: Value| match value.as_const() {
            Some(constant) if ctx.mentions_erased(constant) => ctx.poison(ctx.constant(constant).ty).into(),
            _ => value,
        };
        for func in self.functions.iter_mut().filter(|func| func.has_records()) {
            func.edit_records(|_, records| records.iter_mut().for_each(|record| record.map_values(clear)));
        }
    }
}

impl crate::DebugRecord {
    /// Replaces each value that the record names.
    #[doc(hidden)]
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut map_location = |location: &mut DebugLocation| match location {
            DebugLocation::Value(value) => *value = map(*value),
            DebugLocation::List(values) => values.iter_mut().for_each(|value| *value = map(*value)),
            DebugLocation::Node(_) => {}
        };
        match self {
            Self::Value { location, .. } | Self::Declare { location, .. } | Self::DeclareValue { location, .. } => {
                map_location(location);
            }
            Self::Assign { location, address, .. } => [location, address].into_iter().for_each(map_location),
            Self::Label { .. } => {}
        }
    }
}
