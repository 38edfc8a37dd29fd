//! Pipeline text, as in `-passes='function(sroa,loop-mssa(licm),gvn<no-load-pre>)'`.
//!
//! A pipeline has three levels. Module passes run one after another. Neighbouring function passes form a stage, so
//! `module(...)`, `function(...)`, `loop(...)` and `loop-mssa(...)` only group. A `cgscc(...)` that holds an inliner is a
//! walk of the call graph, in which each function goes through all the group's passes before its callers start.

mod bottom_up;
mod levels;
pub(crate) mod manager;
pub(crate) mod registry;
pub(crate) mod typed;

use std::fmt;
use std::str::FromStr;

use memopt_memssa::{AliasAnalysis, AnalysisOptions, HostAliasAnalysis};

use crate::pass::Action;
use crate::pass::host::HostAction;
use crate::{HostPass, PassInfo, Switch, all_passes};

const ADAPTORS: [&str; 5] = ["module", "cgscc", "function", "loop", "loop-mssa"];

/// Analyses that LLVM's pipelines name in `require<...>` and `invalidate<...>`. Ours are computed when needed.
const ANALYSES: [&str; 11] = [
    "aa",
    "all",
    "domtree",
    "globals-aa",
    "loops",
    "memdep",
    "memoryssa",
    "opt-remark-emit",
    "points-to",
    "postdomtree",
    "scalar-evolution",
];

/// One pass with its parameters.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Ours(&'static PassInfo, Vec<(&'static Switch, bool)>),
    Host(HostPass),
    /// A walk of the call graph: function and call-graph passes, and module passes that can take a layer at a time.
    BottomUp(Vec<Step>),
}

impl Step {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Ours(pass, _) => pass.name,
            Self::Host(pass) => pass.name(),
            Self::BottomUp(_) => "cgscc",
        }
    }

    pub(crate) fn settings(&self) -> &[(&'static Switch, bool)] {
        if let Self::Ours(_, settings) = self { settings } else { &[] }
    }

    pub(crate) fn is_hosts(&self) -> bool {
        matches!(self, Self::Host(_))
    }

    pub(crate) fn is_function_pass(&self) -> bool {
        match self {
            Self::Ours(pass, _) => matches!(pass.action, Action::Function(_)),
            Self::Host(pass) => matches!(pass.action, HostAction::Function(_)),
            Self::BottomUp(_) => false,
        }
    }

    /// Whether LLVM counts it among the function passes, as it does the printers of one function's analyses.
    fn is_function_level(&self) -> bool {
        self.is_function_pass() || matches!(self, Self::Ours(pass, _) if pass.name.starts_with("print<"))
    }

    /// Whether it can be part of a walk of the call graph. A host's pass cannot, since it may add calls.
    fn fits_call_graph(&self) -> bool {
        match self {
            Self::Ours(pass, _) => self.is_function_pass() || pass.on_layer.is_some(),
            Self::Host(_) => false,
            Self::BottomUp(_) => true,
        }
    }

    /// The passes that it consists of.
    fn passes(&self) -> &[Step] {
        if let Self::BottomUp(steps) = self { steps } else { std::slice::from_ref(self) }
    }
}

/// The passes to run, in order. Parse one from text with [`str::parse`]; it prints as text that parses to itself.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub(crate) steps: Vec<Step>,
}

/// What is wrong with pipeline text.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PipelineError(String);

impl fmt::Display for PipelineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PipelineError {}

impl PipelineError {
    fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let nearest = known.into_iter().map(|known| (strsim::damerau_levenshtein(name, known), known));
        // A name that is more than a third different is another word, and no slip of the fingers.
        let nearest = nearest.min_by_key(|&(distance, _)| distance).filter(|it| it.0 <= (name.len() / 3).max(2));
        let hint = nearest.map(|(_, nearest)| format!("; the nearest is '{nearest}'")).unwrap_or_default();
        Self(format!("unknown {what} '{name}'{hint}"))
    }

    /// Like [`Self::unknown`], for the kinds of name that users bring from LLVM.
    fn lacking<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        if include_str!("llvm_names.txt").split_whitespace().any(|theirs| theirs == name) {
            return Self(format!("unknown {what} '{name}': LLVM has it, but memopt does not"));
        }
        Self::unknown(what, name, known)
    }
}

impl FromStr for Pipeline {
    type Err = PipelineError;

    fn from_str(text: &str) -> Result<Self, PipelineError> {
        Self::parse_with(text, &[])
    }
}

impl Pipeline {
    /// Reads text that may also name the passes of `host`, which hide any of ours with the same names.
    pub fn parse_with(text: &str, host: &[HostPass]) -> Result<Self, PipelineError> {
        let malformed = |problem: &str| PipelineError(format!("invalid pipeline '{text}': {problem}"));
        let mut pipeline = Self::default();
        // For each open group, its adaptor and where its steps start.
        let (mut groups, mut follows_group) = (Vec::new(), false);
        if text.trim().is_empty() {
            return Ok(pipeline);
        }
        let mut rest = Some(text);
        while let Some(text) = rest {
            let end = text.find([',', '(', ')']);
            let (word, delimiter) = (text[..end.unwrap_or(text.len())].trim(), end.map(|end| text.as_bytes()[end]));
            rest = end.map(|end| &text[end + 1..]);
            match (word, delimiter) {
                ("", Some(b',' | b')') | None) if follows_group => {}
                _ if follows_group => return Err(malformed("expected ',' after ')'")),
                ("", _) => return Err(malformed("expected the name of a pass")),
                (_, Some(b'(')) => {
                    let name = word.split('<').next().unwrap_or(word);
                    if !ADAPTORS.contains(&name) {
                        return Err(PipelineError::lacking("pass adaptor", name, ADAPTORS));
                    }
                    groups.push((name, pipeline.steps.len()));
                }
                // As in LLVM, the first pass decides the level of a pipeline that names none.
                ("print", _)
                    if groups.last().map_or(pipeline.steps.first().is_some_and(Step::is_function_level), |group| {
                        group.0 != "module"
                    }) =>
                {
                    pipeline.push("print<function>", host)?
                }
                _ => pipeline.push(word, host)?,
            }
            follows_group = delimiter == Some(b')');
            if follows_group {
                let (adaptor, start) = groups.pop().ok_or_else(|| malformed("unmatched ')'"))?;
                if adaptor == "cgscc" {
                    pipeline.join_walks(start);
                }
            }
        }
        if groups.is_empty() { Ok(pipeline) } else { Err(malformed("missing ')'")) }
    }

    /// Makes one walk of the call graph out of each run of steps, from `start` on, that has an inliner.
    fn join_walks(&mut self, start: usize) {
        for run in self.steps.split_off(start).chunk_by(|a, b| a.fits_call_graph() && b.fits_call_graph()) {
            if run.iter().any(|step| matches!(step, Step::BottomUp(_))) {
                self.steps.push(Step::BottomUp(run.iter().flat_map(Step::passes).cloned().collect()));
            } else {
                self.steps.extend_from_slice(run);
            }
        }
    }

    /// Whether it has no passes.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Turns off the mechanism called `name` wherever the pipeline has it: a whole pass, or a parameter of one.
    pub fn switch_off(&mut self, name: &str) -> Result<(), PipelineError> {
        let switches = all_passes().iter().flat_map(|pass| pass.switches).map(|switch| switch.name);
        let known: Vec<&str> = switches
            .chain(all_passes().iter().map(|pass| pass.name))
            .chain(self.steps.iter().map(Step::name))
            .collect();
        if !known.contains(&name) {
            return Err(PipelineError::unknown("pass or parameter", name, known));
        }
        switch_off(&mut self.steps, name);
        Ok(())
    }

    fn push(&mut self, word: &str, host: &[HostPass]) -> Result<(), PipelineError> {
        if let Some(pass) = host.iter().find(|pass| pass.name() == word) {
            self.steps.push(Step::Host(pass.clone()));
            return Ok(());
        }
        let find = |name: &str| all_passes().iter().copied().find(|pass| pass.name == name);
        let (name, parameters) = match word.strip_suffix('>').and_then(|word| word.split_once('<')) {
            Some(split) if find(word).is_none() && split.0 != "print" => split,
            _ => (word, ""),
        };
        match name {
            "default" | "memory" => {
                let text = if name == "default" { levels::default(parameters) } else { levels::memory(parameters) };
                let unknown = || PipelineError::unknown("optimization level", parameters, levels::NAMES);
                self.steps.extend(text.ok_or_else(unknown)?.parse::<Self>()?.steps);
            }
            "require" | "invalidate" if ANALYSES.contains(&parameters) => {}
            "require" | "invalidate" => return Err(PipelineError::lacking("analysis", parameters, ANALYSES)),
            _ if host.iter().any(|pass| pass.name() == name) => {
                return Err(PipelineError(format!("the pass '{name}' takes no parameters")));
            }
            "verify" if ANALYSES.contains(&parameters) => self.push("verify", &[])?,
            _ => {
                let known = all_passes().iter().map(|pass| pass.name).chain(host.iter().map(HostPass::name));
                let pass = find(name).ok_or_else(|| PipelineError::lacking("pass name", name, known))?;
                let step = Step::Ours(pass, parse_parameters(pass, parameters)?);
                let needs_walk = matches!(pass.action, Action::CallGraph(_));
                self.steps.push(if needs_walk { Step::BottomUp(vec![step]) } else { step });
            }
        }
        Ok(())
    }
}

fn switch_off(steps: &mut Vec<Step>, name: &str) {
    for step in steps.iter_mut() {
        match step {
            Step::Ours(pass, settings) => {
                settings.retain(|setting| setting.0.name != name);
                settings
                    .extend(pass.switches.iter().filter(|switch| switch.name == name).map(|&switch| (switch, false)));
            }
            Step::BottomUp(steps) => switch_off(steps, name),
            Step::Host(_) => {}
        }
    }
    steps.retain(|step| step.name() != name && !step.passes().is_empty());
}

fn parse_parameters(pass: &PassInfo, text: &str) -> Result<Vec<(&'static Switch, bool)>, PipelineError> {
    let mut settings = Vec::new();
    for parameter in text.split(';').filter(|parameter| !parameter.is_empty()) {
        let name = parameter.strip_prefix("no-").unwrap_or(parameter);
        if let Some(&switch) = pass.switches.iter().find(|switch| switch.name == name) {
            settings.push((switch, name == parameter));
        } else if !pass.ignored_parameters.iter().any(|&ignored| name.split('=').next() == Some(ignored)) {
            let known = pass.switches.iter().map(|switch| switch.name).chain(pass.ignored_parameters.iter().copied());
            return Err(PipelineError::unknown(&format!("{} parameter", pass.name), parameter, known));
        }
    }
    Ok(settings)
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        if let Self::BottomUp(steps) = self {
            return write!(f, "({})", Pipeline { steps: steps.clone() });
        }
        let spell = |&(switch, is_on): &(&Switch, bool)| format!("{}{}", if is_on { "" } else { "no-" }, switch.name);
        let settings: Vec<String> = self.settings().iter().map(spell).collect();
        if settings.is_empty() { Ok(()) } else { write!(f, "<{}>", settings.join(";")) }
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |stage: &[Step]| {
            let steps = stage.iter().map(Step::to_string).collect::<Vec<_>>().join(",");
            if stage[0].is_function_pass() { format!("function({steps})") } else { steps }
        };
        let stages: Vec<String> =
            self.steps.chunk_by(|a, b| a.is_function_pass() == b.is_function_pass()).map(spell).collect();
        f.write_str(&stages.join(","))
    }
}

/// Sets the chain from the value of `-aa-pipeline`: names separated by commas, or `default`, which includes the host's
/// analyses that `options` has. An empty chain knows nothing.
pub fn set_alias_chain(options: &mut AnalysisOptions, text: &str) -> Result<(), PipelineError> {
    let names: Vec<&str> = text.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let hosts = || options.host_chain.iter().map(HostAliasAnalysis::name);
    let mut chain = Vec::new();
    for &name in names.iter().filter(|&&name| hosts().all(|host| host != name)) {
        match AliasAnalysis::NAMED.iter().find(|analysis| analysis.name() == name) {
            Some(&analysis) => chain.push(analysis),
            None if name == "default" => chain.extend(AliasAnalysis::DEFAULT),
            None => {
                let known = AliasAnalysis::NAMED.iter().map(|analysis| analysis.name()).chain(hosts());
                return Err(PipelineError::lacking("alias analysis name", name, known));
            }
        }
    }
    options.alias_chain = chain;
    options.host_chain.retain(|link| names.contains(&"default") || names.contains(&link.name()));
    Ok(())
}
