//! Our passes together with a host's extensions.

use memopt_ir::Module;
use memopt_ir::build::FunctionEffects;
use memopt_ir::cfg::Flow;
use memopt_memssa::{Effects, HostAliasAnalysis, Memory, ModuleFacts, View};
use memopt_passes::{HostPass, Observer, Outcome, Pipeline, PipelineError, RunOptions};

use crate::Error;
use crate::validation::{Coverage, Validation, Validator};

/// Runs pipelines, with options and with the host's own passes and knowledge.
///
/// It holds nothing of any module, so one can serve many modules on many threads at once.
#[derive(Clone, Debug, Default)]
pub struct Optimizer {
    /// The alias chain, the budgets, and what to check and report.
    pub options: RunOptions,
    pub(crate) passes: Vec<HostPass>,
    runtime: Vec<(String, FunctionEffects)>,
}

impl Optimizer {
    /// One with the default options and no extensions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets pipeline text name `pass`. It hides any pass, ours or the host's, that already has the name, though not
    /// within `default<...>`.
    #[must_use]
    pub fn with_pass(mut self, pass: HostPass) -> Self {
        self.passes.retain(|earlier| earlier.name() != pass.name());
        self.passes.push(pass);
        self
    }

    /// Adds `analysis` to the end of the alias chain.
    #[must_use]
    pub fn with_alias_analysis(mut self, analysis: HostAliasAnalysis) -> Self {
        self.options.analysis.host_chain.push(analysis);
        self
    }

    /// Before each run, [describes](Module::describe) the function called `name`, if the module has one.
    #[must_use]
    pub fn with_runtime_function(mut self, name: &str, effects: FunctionEffects) -> Self {
        self.runtime.push((name.into(), effects));
        self
    }

    /// Reads pipeline text, which may name the host's passes.
    pub fn pipeline(&self, text: &str) -> Result<Pipeline, PipelineError> {
        Pipeline::parse_with(text, &self.passes)
    }

    /// Runs `pipeline` on `module`, and returns the statistics and remarks.
    pub fn run(&self, module: &mut Module, pipeline: &Pipeline) -> Result<Outcome, Error> {
        self.run_observed(module, pipeline, None)
    }

    /// Like [`Optimizer::run`], but on one thread, and with each function checked after each pass, the host's included.
    /// The first difference comes back as [`Error::Miscompile`].
    pub fn run_validated(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        settings: Validation,
    ) -> Result<(Outcome, Coverage), Error> {
        self.run_validated_and_observed(module, pipeline, settings, None)
    }

    pub(crate) fn run_validated_and_observed(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        settings: Validation,
        observer: Option<&mut dyn Observer>,
    ) -> Result<(Outcome, Coverage), Error> {
        let mut validator = Validator::new(settings, module, observer);
        let outcome = self.run_observed(module, pipeline, Some(&mut validator))?;
        Ok((outcome, validator.finish(module)?))
    }

    pub(crate) fn run_observed(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Outcome, Error> {
        for (name, effects) in &self.runtime {
            if let Some(function) = module.ctx.find_global(name.as_bytes()) {
                module.describe(function, effects)?;
            }
        }
        Ok(memopt_passes::run(module, pipeline, &self.options, observer)?)
    }

    /// Shows `visit` each function in turn, with its control flow, alias analysis and MemorySSA.
    pub fn inspect(&self, module: &Module, mut visit: impl FnMut(View)) {
        let facts = ModuleFacts::new(module, self.options.analysis.clone());
        for func in &module.functions {
            let (effects, flow) = (Effects { ctx: &module.ctx, func, facts: &facts }, Flow::new(func));
            visit(View::new(effects, &flow, &Memory::new(effects, &flow)));
        }
    }
}
