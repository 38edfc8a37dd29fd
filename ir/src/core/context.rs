//! The tables that all functions of a module share.

use std::sync::Mutex;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::core::metadata::MetadataTables;
use crate::core::types::TypeEntry;
use crate::support::append_vec::AppendVec;
use crate::support::interner::{Interner, entity};
use crate::{
    AttrList, AttrListData, AttrSet, AttrSetData, CallSig, CallSigData, Const, ConstData, ConstKind, DataLayout,
    Global, GlobalData, Indices, SyncScope, Type,
};

entity!(
    /// An interned string of bytes. LLVM's names and strings need not be UTF-8.
    Symbol,
    "symbol"
);

impl Symbol {
    /// The empty string.
    pub const EMPTY: Self = Self(0);
}

/// A module's types, constants, attributes, metadata and globals.
///
/// Entries are added through `&self`, from any thread, and never removed. What is there changes only through
/// `&mut self`, between the stages that run in parallel.
pub struct Context {
    data_layout: DataLayout,
    symbols: Interner<Symbol, Box<[u8]>>,
    pub(crate) types: Interner<Type, TypeEntry>,
    pub(crate) constants: Interner<Const, ConstData>,
    pub(crate) attr_sets: Interner<AttrSet, AttrSetData>,
    pub(crate) attr_lists: Interner<AttrList, AttrListData>,
    pub(crate) metadata: MetadataTables,
    call_sigs: Interner<CallSig, CallSigData>,
    indices: Interner<Indices, Box<[u32]>>,
    globals: AppendVec<GlobalData>,
    global_names: Mutex<FxHashMap<Symbol, Global>>,
    /// How many globals were added with [`Context::add_global`], and so have an order that does not depend on threads.
    ordered_globals: usize,
    sync_scopes: Mutex<Vec<Symbol>>,
    triple: Symbol,
}

impl Context {
    /// An empty context for a target.
    pub fn new(data_layout: DataLayout) -> Self {
        let ctx = Self {
            data_layout,
            symbols: Interner::default(),
            types: Interner::default(),
            constants: Interner::default(),
            attr_sets: Interner::default(),
            attr_lists: Interner::default(),
            metadata: MetadataTables::default(),
            call_sigs: Interner::default(),
            indices: Interner::default(),
            globals: AppendVec::default(),
            global_names: Mutex::default(),
            ordered_globals: 0,
            sync_scopes: Mutex::default(),
            triple: Symbol::EMPTY,
        };
        ctx.intern_fixed_types();
        assert_eq!(ctx.intern_symbol(b""), Symbol::EMPTY);
        assert_eq!([ctx.uint(Type::I1, 0), ctx.uint(Type::I1, 1)], [Const::FALSE, Const::TRUE]);
        assert_eq!(ctx.intern_attrs(Vec::new()), AttrSet::EMPTY);
        assert_eq!(ctx.intern_attr_list(AttrListData::default()), AttrList::EMPTY);
        assert_eq!(ctx.sync_scope(b""), Some(SyncScope::SYSTEM));
        assert_eq!(ctx.sync_scope(b"singlethread"), Some(SyncScope::SINGLE_THREAD));
        ctx
    }

    /// Makes the entries that are there quick to read.
    #[doc(hidden)]
    pub fn compact(&mut self) {
        self.symbols.compact();
        self.types.compact();
        self.constants.compact();
        self.attr_sets.compact();
        self.attr_lists.compact();
        self.call_sigs.compact();
        self.metadata.attachments.compact();
        self.globals.compact();
    }

    /// The target triple; empty if the module states none.
    pub fn triple(&self) -> &[u8] {
        self.symbol(self.triple)
    }

    /// Whether the target is x86-64 or AArch64, the two whose calling conventions and registers some passes know.
    #[doc(hidden)]
    pub fn has_known_architecture(&self) -> bool {
        [b"x86_64".as_slice(), b"aarch64", b"arm64"].iter().any(|architecture| self.triple().starts_with(architecture))
    }

    /// Sets the target triple. The data layout stays as it is.
    #[doc(hidden)]
    pub fn set_triple(&mut self, triple: &[u8]) {
        self.triple = self.intern_symbol(triple);
    }

    /// The scope that is written `syncscope("name")`, or `None` if the module already has 256 others.
    #[doc(hidden)]
    pub fn sync_scope(&self, name: &[u8]) -> Option<SyncScope> {
        let name = self.intern_symbol(name);
        let mut names = self.sync_scopes.lock().expect("adding a scope does not panic");
        let index = u8::try_from(names.iter().position(|&known| known == name).unwrap_or(names.len())).ok()?;
        if usize::from(index) == names.len() {
            names.push(name);
        }
        Some(SyncScope(index))
    }

    /// The name of `scope`.
    #[doc(hidden)]
    pub fn sync_scope_name(&self, scope: SyncScope) -> &[u8] {
        self.symbol(self.sync_scopes.lock().expect("adding a scope does not panic")[usize::from(scope.0)])
    }

    /// The target's data layout.
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// The symbol for these bytes.
    #[doc(hidden)]
    pub fn intern_symbol(&self, bytes: &[u8]) -> Symbol {
        self.symbols.intern_with(bytes, || bytes.into())
    }

    /// The bytes of `symbol`.
    pub fn symbol(&self, symbol: Symbol) -> &[u8] {
        self.symbols.get(symbol)
    }

    /// The index for this description of a call.
    #[doc(hidden)]
    pub fn intern_call_sig(&self, sig: CallSigData) -> CallSig {
        self.call_sigs.intern(sig)
    }

    /// The description that `sig` stands for.
    #[inline]
    pub fn call_sig(&self, sig: CallSig) -> &CallSigData {
        self.call_sigs.get(sig)
    }

    /// The index for this path into an aggregate.
    pub fn intern_indices(&self, path: &[u32]) -> Indices {
        self.indices.intern_with(path, || path.into())
    }

    /// The path that `indices` stands for.
    pub fn indices(&self, indices: Indices) -> &[u32] {
        self.indices.get(indices)
    }

    /// Adds a global, to be printed after those added before it. Its name is empty, or else new to the module.
    pub fn add_global(&mut self, data: GlobalData) -> Global {
        let name = data.name;
        let global = Global::new(self.globals.push(data));
        if name != Symbol::EMPTY {
            let taken = self.global_names.get_mut().expect("adding a global does not panic").insert(name, global);
            assert!(taken.is_none(), "two globals never share a name");
        }
        self.ordered_globals += usize::from(self.ordered_globals == global.index());
        global
    }

    /// Every global, in the order they are printed, which does not depend on thread timing.
    pub fn globals_in_order(&self) -> Vec<Global> {
        let mut globals: Vec<Global> = self.globals().collect();
        globals[self.ordered_globals..].sort_by_key(|&global| self.symbol(self.global(global).name));
        globals.retain(|&global| !self.global(global).is_erased);
        globals
    }

    /// Leaves `global` out of [`Context::globals_in_order`], and frees its name.
    pub(crate) fn erase_global(&mut self, global: Global) {
        let name = self.global(global).name;
        self.global_names.get_mut().expect("adding a global does not panic").remove(&name);
        self.global_mut(global).is_erased = true;
    }

    /// The global called `name`, which `create` describes if the module has none yet.
    ///
    /// Globals that function passes add are printed after the others, sorted by name.
    pub fn global_or_insert(&self, name: &[u8], create: impl FnOnce(Symbol) -> GlobalData) -> Global {
        let name = self.intern_symbol(name);
        let mut names = self.global_names.lock().expect("adding a global does not panic");
        *names.entry(name).or_insert_with(|| Global::new(self.globals.push(create(name))))
    }

    /// The global called `name`.
    pub fn find_global(&self, name: &[u8]) -> Option<Global> {
        self.global_names.lock().expect("adding a global does not panic").get(&self.intern_symbol(name)).copied()
    }

    /// The description of `global`.
    #[inline]
    pub fn global(&self, global: Global) -> &GlobalData {
        &self.globals[global.index()]
    }

    /// The description of `global`, to change it.
    pub fn global_mut(&mut self, global: Global) -> &mut GlobalData {
        self.globals.get_mut(global.index()).expect("a global belongs to its context")
    }

    /// Every global, in the order they were added. Those that a pass has erased are among them, as declarations.
    pub fn globals(&self) -> impl Iterator<Item = Global> + use<> {
        (0..self.globals.len()).map(Global::new)
    }

    /// The address of `global`, as a constant.
    pub fn global_address(&self, global: Global) -> Const {
        self.intern_const(self.pointer_type(self.global(global).address_space), ConstKind::Global(global))
    }
}
