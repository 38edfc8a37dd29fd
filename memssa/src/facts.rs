//! What analyses know of the module, and how they are configured. Frozen while function passes run.

use cranelift_entity::EntityRef;
use memopt_ir::{Global, Module};

use crate::effects::library::{self, LibraryFunction};

/// One link of the alias chain.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum AliasAnalysis {
    /// `basic-aa`: objects, offsets, captures and the attributes of calls.
    Basic,
    /// `scoped-noalias-aa`: `!alias.scope` and `!noalias`.
    ScopedNoAlias,
    /// `tbaa`: `!tbaa`.
    TypeBased,
}

impl AliasAnalysis {
    /// The default chain, in order.
    pub const DEFAULT: [Self; 3] = [Self::Basic, Self::ScopedNoAlias, Self::TypeBased];

    /// Its name in `-aa-pipeline`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Basic => "basic-aa",
            Self::ScopedNoAlias => "scoped-noalias-aa",
            Self::TypeBased => "tbaa",
        }
    }
}

/// The settings of the memory analyses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AnalysisOptions {
    /// The alias analyses to ask, in order.
    pub alias_chain: Vec<AliasAnalysis>,
    /// How many accesses that might touch a location one walk may examine: `-memssa-check-limit`.
    pub walk_budget: u32,
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        Self { alias_chain: AliasAnalysis::DEFAULT.into(), walk_budget: 100 }
    }
}

/// A snapshot of what holds across functions. A global that is newer than the snapshot has no facts.
pub struct ModuleFacts {
    /// The settings that the snapshot was taken under.
    pub options: AnalysisOptions,
    library: Vec<Option<&'static LibraryFunction>>,
}

impl ModuleFacts {
    /// Takes the snapshot.
    pub fn new(module: &Module, options: AnalysisOptions) -> Self {
        let library = module.ctx.globals().map(|global| library::recognize(&module.ctx, global)).collect();
        Self { options, library }
    }

    /// The library function that `global` declares.
    #[inline]
    pub(crate) fn library_function(&self, global: Global) -> Option<&'static LibraryFunction> {
        self.library.get(global.index()).copied().flatten()
    }
}
