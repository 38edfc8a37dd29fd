//! Global variables, functions, aliases and ifuncs.

use crate::core::inst::keywords;
use crate::support::interner::entity;
use crate::{Align, Attachments, AttrList, AttrSet, Const, Intrinsic, Symbol, Type};

entity!(
    /// A global variable, function, alias or ifunc.
    Global,
    "global"
);

/// How the linker treats a global.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs, reason = "the variants are LLVM's keywords")]
pub enum Linkage {
    #[default]
    External,
    Private,
    Internal,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

impl Linkage {
    /// Whether no other module can name the global.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may put a definition that behaves differently in this one's place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

/// Whether a global's address matters, or only its contents.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum UnnamedAddr {
    /// The address is significant.
    #[default]
    None,
    /// `local_unnamed_addr`
    Local,
    /// `unnamed_addr`
    Global,
}

keywords! {
    /// Which other linked objects can see a global.
    Visibility { Default "default", Hidden "hidden", Protected "protected" }
}

keywords! {
    /// How a global crosses the boundary of a Windows library.
    DllStorage { Import "dllimport", Export "dllexport" }
}

keywords! {
    /// How a thread finds its copy of a `thread_local` global.
    TlsModel {
        GeneralDynamic "generaldynamic", LocalDynamic "localdynamic", InitialExec "initialexec", LocalExec "localexec",
    }
}

keywords! {
    /// How the linker chooses among comdats of one name.
    ComdatKind { Any "any", ExactMatch "exactmatch", Largest "largest", NoDeduplicate "nodeduplicate", SameSize "samesize" }
}

keywords! {
    /// What a sanitizer is told about a variable.
    Sanitizer {
        NoAddress "no_sanitize_address", NoHwAddress "no_sanitize_hwaddress", MemTag "sanitize_memtag",
        DynamicInit "sanitize_address_dyninit",
    }
}

/// A group of globals that the linker keeps or drops together.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Comdat {
    /// The name, without `$`.
    pub name: Symbol,
    /// How one is chosen.
    pub kind: ComdatKind,
}

/// What only a global variable has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Variable {
    /// The initial value; `None` for a declaration.
    pub initializer: Option<Const>,
    /// Whether the program never changes it.
    pub is_constant: bool,
    /// Whether something outside the module may set it before the program starts.
    pub externally_initialized: bool,
    /// Its `code_model`, if stated.
    pub code_model: Option<Symbol>,
    /// What sanitizers are told, sorted.
    pub sanitizers: Vec<Sanitizer>,
    /// Its attributes.
    pub attrs: AttrSet,
}

/// What only a function has, its body aside.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FunctionDecl {
    /// The attributes of the function, its result and its parameters.
    pub attrs: AttrList,
    /// The calling convention, by LLVM's number.
    pub calling_convention: u32,
    /// The personality routine.
    pub personality: Option<Const>,
    /// The data placed before its entry point.
    pub prefix: Option<Const>,
    /// The data placed at its entry point.
    pub prologue: Option<Const>,
    /// The name of its garbage collector.
    pub gc: Option<Symbol>,
    /// Which intrinsic this is, among those that passes know.
    pub intrinsic: Option<Intrinsic>,
    /// Whether the module has a body for it.
    pub is_defined: bool,
}

/// The four kinds of global.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A variable or constant.
    Variable(Variable),
    /// A function, declared or defined.
    Function(FunctionDecl),
    /// Another name for this address.
    Alias(Const),
    /// A function whose address this resolver returns.
    IFunc(Const),
}

/// Everything about a global but a function's body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GlobalData {
    /// The name, without `@`; empty if the global is numbered.
    pub name: Symbol,
    /// The type of its contents; a function type for a function.
    pub value_type: Type,
    /// The address space that it lives in.
    pub address_space: u32,
    /// Its linkage.
    pub linkage: Linkage,
    /// Whether its address is significant.
    pub unnamed_addr: UnnamedAddr,
    /// The alignment, if stated.
    pub align: Option<Align>,
    /// Its visibility.
    pub visibility: Visibility,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<DllStorage>,
    /// Present if each thread has its own copy.
    pub thread_local: Option<TlsModel>,
    /// Whether it is certain to resolve within this linked object.
    pub dso_local: bool,
    /// Its section; empty for the default.
    pub section: Symbol,
    /// Its partition; empty for the default.
    pub partition: Symbol,
    /// Its comdat.
    pub comdat: Option<Comdat>,
    /// Its metadata, `!dbg` included. A kind may repeat.
    pub metadata: Attachments,
    /// What kind of global it is.
    pub kind: GlobalKind,
    /// Whether the module has the `SemanticInterposition` flag.
    pub(crate) semantic_interposition: bool,
    /// Whether a pass has taken it out of the module.
    pub(crate) is_erased: bool,
}

impl GlobalData {
    /// A global with external linkage in address space 0.
    pub fn new(name: Symbol, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            unnamed_addr: UnnamedAddr::None,
            align: None,
            visibility: Visibility::Default,
            dll_storage: None,
            thread_local: None,
            dso_local: false,
            section: Symbol::EMPTY,
            partition: Symbol::EMPTY,
            comdat: None,
            metadata: Attachments::EMPTY,
            kind,
            semantic_interposition: false,
            is_erased: false,
        }
    }

    /// Whether the definition is in another module.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(function) => !function.is_defined,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Whether its linkage or visibility makes it `dso_local` without the keyword.
    pub(crate) fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// The function's part, if this is a function.
    #[inline]
    pub fn function(&self) -> Option<&FunctionDecl> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The variable's part, if this is a variable.
    #[inline]
    pub fn variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Whether each thread has its own copy.
    pub fn is_thread_local(&self) -> bool {
        self.thread_local.is_some()
    }

    /// Whether the definition that runs may behave differently from this one.
    pub fn is_interposable(&self) -> bool {
        self.linkage.is_interposable() || (self.semantic_interposition && !self.dso_local)
    }

    /// The value that the variable is certain to start with.
    pub fn definitive_initializer(&self) -> Option<Const> {
        let variable = self.variable()?;
        let is_final = !self.is_interposable() && self.linkage != Linkage::Appending;
        variable.initializer.filter(|_| is_final && !variable.externally_initialized)
    }
}
