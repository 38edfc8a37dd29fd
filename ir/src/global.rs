//! Global variables, functions, aliases and ifuncs.

use crate::interner::entity;
use crate::{Align, AttrList, Const, Context, Intrinsic, Symbol, Type};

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
    /// What kind of global it is.
    pub kind: GlobalKind,
}

impl GlobalData {
    /// A global with external linkage in address space 0.
    pub fn new(name: Symbol, value_type: Type, kind: GlobalKind) -> Self {
        let (linkage, unnamed_addr) = Default::default();
        Self { name, value_type, address_space: 0, linkage, unnamed_addr, align: None, kind }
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
        false
    }

    /// Whether the definition that runs may behave differently from this one.
    pub fn is_interposable(&self) -> bool {
        self.linkage.is_interposable()
    }

    /// The value that the variable is certain to start with.
    pub fn definitive_initializer(&self) -> Option<Const> {
        let variable = self.variable()?;
        let is_final = !self.is_interposable() && self.linkage != Linkage::Appending;
        variable.initializer.filter(|_| is_final && !variable.externally_initialized)
    }
}

impl Context {
    /// The declaration of the intrinsic with this full name and function type, added if the module lacks it.
    pub fn declare_intrinsic(&self, name: &str, signature: Type) -> Global {
        self.global_or_insert(name.as_bytes(), |symbol| {
            let decl = FunctionDecl { intrinsic: Intrinsic::from_name(name.as_bytes()), ..FunctionDecl::default() };
            GlobalData::new(symbol, signature, GlobalKind::Function(decl))
        })
    }
}
