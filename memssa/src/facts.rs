//! What analyses know of the module, and how they are configured. Frozen while function passes run.

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::{Align, AttrKind, Function, Global, Inst, Intrinsic, Module, Op};

use crate::effects::library::{self, LibraryFunction};
use crate::local::alias::scoped::LongScopeLists;
use crate::local::alias::tbaa::TagPairs;
use crate::{ByteSet, ContextSensitivity, HostAliasAnalysis, PointsTo, Propagation, Solver};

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
    /// The points-to sets that this solver finds.
    PointsTo(Solver),
}

impl AliasAnalysis {
    /// The default chain, in order.
    pub const DEFAULT: [Self; 3] = [Self::Basic, Self::ScopedNoAlias, Self::TypeBased];

    /// Every analysis that has a name.
    pub const NAMED: &[Self] = &[
        Self::Basic,
        Self::ScopedNoAlias,
        Self::TypeBased,
        Self::PointsTo(Solver::Globals),
        Self::PointsTo(Solver::Andersen),
        Self::PointsTo(Solver::Das),
        Self::PointsTo(Solver::Steensgaard),
        Self::PointsTo(Solver::FlowSensitive),
        Self::PointsTo(Solver::Demand),
        Self::PointsTo(Solver::Datalog),
        Self::PointsTo(Solver::Shape),
    ];

    /// Its name in `-aa-pipeline`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Basic => "basic-aa",
            Self::ScopedNoAlias => "scoped-noalias-aa",
            Self::TypeBased => "tbaa",
            Self::PointsTo(solver) => solver.name(),
        }
    }
}

/// The settings of the memory analyses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AnalysisOptions {
    /// The alias analyses to ask, in order.
    pub alias_chain: Vec<AliasAnalysis>,
    /// The host's own, which are asked after those.
    pub host_chain: Vec<HostAliasAnalysis>,
    /// How many accesses that might touch a location one walk may examine: `-memssa-check-limit`.
    pub walk_budget: u32,
    /// How many steps a points-to solver may take for each constraint and node: `-points-to-budget`.
    pub points_to_budget: u32,
    /// Whether basic-aa bounds indices by their arithmetic, their induction and the branches that guard them.
    pub uses_index_ranges: bool,
    /// Whether a tool such as the leak sanitizer will watch the program's heap, so that every allocation must stay.
    pub is_heap_watched: bool,
    /// Which calls `andersen-aa` and `sfs-aa` tell apart: `-points-to-context`.
    pub points_to_context: ContextSensitivity,
    /// How Andersen's solver orders its work: `-points-to-propagation`.
    pub points_to_propagation: Propagation,
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        Self {
            alias_chain: AliasAnalysis::DEFAULT.into(),
            host_chain: Vec::new(),
            walk_budget: 100,
            points_to_budget: 50,
            uses_index_ranges: true,
            is_heap_watched: false,
            points_to_context: ContextSensitivity::None,
            points_to_propagation: Propagation::Wave,
        }
    }
}

/// The bytes that a function may touch through one argument. `None` stands for any.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct ArgumentSummary {
    /// Those that it may read.
    pub reads: Option<ByteSet>,
    /// Those that it may write.
    pub writes: Option<ByteSet>,
}

/// A snapshot of what holds across functions. A global that is newer than the snapshot has no facts.
pub struct ModuleFacts {
    /// The settings that the snapshot was taken under.
    pub options: AnalysisOptions,
    library: Vec<Option<&'static LibraryFunction>>,
    summaries: SecondaryMap<Global, Vec<ArgumentSummary>>,
    /// At most one for each [rank](Solver::rank), in order.
    points_to: Vec<PointsTo>,
    pub(crate) long_scope_lists: LongScopeLists,
    pub(crate) tag_pairs: TagPairs,
    /// Whether the module names something like `setjmp` or `longjmp`.
    pub(crate) has_long_jumps: bool,
    /// Whether any function of the module has `null_pointer_is_valid`.
    pub(crate) is_null_valid: bool,
    /// Whether the module declares `llvm.stacksave`, or may once it is inlined.
    pub(crate) saves_stack: bool,
    largest_access_align: Align,
    /// The definitions that the linker may replace, and that have no fence, atomic access or call of their own. Sorted.
    quiet_placeholders: Vec<Global>,
}

/// Whether the inliner has to copy `func`, and to free its slots of varying size after the copy.
fn is_inlined_with_save(ctx: &memopt_ir::Context, func: &memopt_ir::Function) -> bool {
    let is_varying = |inst| {
        matches!(func.op(inst), memopt_ir::Op::Alloca { .. })
            && !(func.block_of(inst) == func.entry() && func.operand(inst, 0).is_const())
    };
    func.attrs(ctx).has(AttrKind::AlwaysInline) && func.all_insts().any(is_varying)
}

impl std::fmt::Debug for ModuleFacts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModuleFacts").field("options", &self.options).finish_non_exhaustive()
    }
}

impl ModuleFacts {
    /// Takes the snapshot.
    pub fn new(module: &Module, options: AnalysisOptions) -> Self {
        Self::with_access_align(module, options, largest_access_align(module))
    }

    /// Takes the snapshot without a scan of every body, given a bound on [`ModuleFacts::largest_access_align`].
    #[doc(hidden)]
    pub fn with_access_align(module: &Module, options: AnalysisOptions, largest_access_align: Align) -> Self {
        let library = module.ctx.globals().map(|global| library::recognize(&module.ctx, global)).collect();
        let ctx = &module.ctx;
        let has_long_jumps = ctx.globals().any(|global| library::is_end_of_long_jump(ctx, global));
        let functions = || ctx.globals().filter_map(|global| ctx.global(global).function());
        Self {
            options,
            library,
            summaries: SecondaryMap::new(),
            points_to: Vec::new(),
            long_scope_lists: LongScopeLists::default(),
            tag_pairs: TagPairs::default(),
            has_long_jumps,
            is_null_valid: functions()
                .any(|decl| ctx.attrs(ctx.attr_list(decl.attrs).function).has(AttrKind::NullPointerIsValid)),
            saves_stack: functions().any(|decl| decl.intrinsic == Some(Intrinsic::StackSave))
                || module.functions.iter().any(|func| is_inlined_with_save(ctx, func)),
            largest_access_align,
            quiet_placeholders: quiet_placeholders(module),
        }
    }

    /// Computes the points-to sets of `module` as it is now, in place of any earlier ones of their kind.
    pub fn solve(&mut self, module: &Module, solver: Solver) -> &PointsTo {
        let sets = PointsTo::new(module, self, solver);
        self.points_to.retain(|known| known.asked.rank() != solver.rank());
        let place = self.points_to.partition_point(|known| known.asked.rank() < solver.rank());
        self.points_to.insert(place, sets);
        &self.points_to[place]
    }

    /// The most precise points-to sets that have been computed.
    pub fn points_to(&self) -> Option<&PointsTo> {
        self.snapshots().next()
    }

    /// Whether sets of the kind that `solver` finds have been computed.
    pub fn has_solved(&self, solver: Solver) -> bool {
        self.points_to.iter().any(|known| known.asked.rank() == solver.rank())
    }

    /// All the points-to sets that have been computed, the most precise first.
    #[inline]
    pub fn snapshots(&self) -> impl Iterator<Item = &PointsTo> {
        self.points_to.iter()
    }

    /// States what `function` touches through each of its arguments.
    #[doc(hidden)]
    pub fn set_summaries(&mut self, function: Global, summaries: Vec<ArgumentSummary>) {
        self.summaries[function] = summaries;
    }

    /// What `function` touches through one argument, if that is known.
    #[inline]
    pub fn argument_summary(&self, function: Global, position: usize) -> Option<&ArgumentSummary> {
        self.summaries[function].get(position)
    }

    /// The most alignment that any access of the module states for a pointer that may lead to the heap.
    pub fn largest_access_align(&self) -> Align {
        self.largest_access_align
    }

    /// Whether any fence that a call of `callee` may run is in another module.
    pub(crate) fn is_foreign(&self, ctx: &memopt_ir::Context, callee: Global) -> bool {
        ctx.global(callee).is_declaration() || self.quiet_placeholders.binary_search(&callee).is_ok()
    }

    /// The library function that `global` declares.
    #[inline]
    pub(crate) fn library_function(&self, global: Global) -> Option<&'static LibraryFunction> {
        self.library.get(global.index()).copied().flatten()
    }
}

fn quiet_placeholders(module: &Module) -> Vec<Global> {
    let ctx = &module.ctx;
    let is_quiet = |func: &&Function| {
        func.all_insts().all(|inst| match func.op(inst) {
            Op::Load(access) | Op::Store(access) => access.is_simple(),
            Op::Fence(..) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => false,
            _ => {
                func.as_call(ctx, inst).is_none_or(|call| call.target.is_some_and(|it| ctx.global(it).is_declaration()))
            }
        })
    };
    let placeholders = module.functions.iter().filter(|func| ctx.global(func.global()).is_interposable());
    let mut quiet: Vec<Global> = placeholders.filter(is_quiet).map(Function::global).collect();
    quiet.sort_unstable();
    quiet
}

fn largest_access_align(module: &Module) -> Align {
    let ctx = &module.ctx;
    let stated = |func: &Function, inst: Inst| {
        let (align, position) = match func.op(inst) {
            Op::Load(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => (access.align, 0),
            Op::Store(access) => (access.align, 1),
            Op::Call(_) => {
                let call = func.as_call(ctx, func.as_mem_intrinsic(ctx, inst)?.inst)?;
                return call.arg_align(0).max(call.arg_align(1));
            }
            _ => return None,
        };
        let pointer = func.operand(inst, position);
        let is_named = pointer.is_const() || matches!(func.def(pointer), Some((_, Op::Alloca { .. })));
        (!is_named).then_some(align)
    };
    let of_function = |func: &Function| func.all_insts().filter_map(|inst| stated(func, inst)).max();
    crate::util::parallel::map_in_parallel(&module.functions, of_function)
        .into_iter()
        .flatten()
        .max()
        .unwrap_or(Align::ONE)
}
