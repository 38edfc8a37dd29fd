//! Pipeline text, as in `-passes='function(sroa,loop-mssa(licm),gvn<no-load-pre>)'`.
//!
//! Every pass here handles a whole function or the whole module, so `module(...)`, `cgscc(...)`, `function(...)`, `loop(...)` and
//! `loop-mssa(...)` only group, and a pipeline is the list of its passes.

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

/// The passes of each `default<...>` pipeline. The order of `O2` has these reasons:
///
/// 1. `sroa`, `early-cse` and `simplifycfg` shrink each body, so that the analyses across functions have less to read
///    and see pointers as values, not as the contents of slots.
/// 2. `function-attrs` comes before `require<points-to>`, whose constraints use the inferred attributes.
/// 3. `heap-to-stack` and `memcpyopt` make new slots and free old ones of their copies, so `sroa` runs again.
/// 4. `licm` comes before `gvn`, which then merges the loads that were hoisted, and forwards to the promoted ones.
/// 5. `const-tables` needs `gvn` to have made the stored values constant.
/// 6. The second `memcpyopt` takes the copies that `gvn` has stopped reading. `dse` follows every pass that leaves a
///    write dead, and `adce` and `simplifycfg` remove what only the dead writes used.
const LEVELS: [(&str, &str); 6] = [
    ("O0", "verify"),
    ("O1", "sroa,early-cse<memssa>,memcpyopt,dse,simplifycfg"),
    (
        "O2",
        "sroa,early-cse<memssa>,simplifycfg,function-attrs,require<points-to>,\
         const-globals,thread-local-locks,devirtualize,thread-local-atomics,\
         heap-to-stack,memcpyopt,sroa,licm<flagged-stores>,gvn<spare-registers>,\
         const-tables,memcpyopt,dse<sink-stores>,adce,simplifycfg",
    ),
    ("O3", "default<O2>"),
    ("Os", "default<O2>"),
    ("Oz", "default<O1>"),
];

/// One pass with its parameters.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Ours(&'static PassInfo, Vec<(&'static Switch, bool)>),
    Host(HostPass),
}

impl Step {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Ours(pass, _) => pass.name,
            Self::Host(pass) => pass.name(),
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
        }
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
        let nearest = known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(name, known));
        let hint = nearest.map(|nearest| format!("; the nearest is '{nearest}'")).unwrap_or_default();
        Self(format!("unknown {what} '{name}'{hint}"))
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
        let (mut depth, mut follows_group) = (0usize, false);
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
                        return Err(PipelineError::unknown("pass adaptor", name, ADAPTORS));
                    }
                    depth += 1;
                }
                _ => pipeline.push(word, host)?,
            }
            follows_group = delimiter == Some(b')');
            if follows_group {
                depth = depth.checked_sub(1).ok_or_else(|| malformed("unmatched ')'"))?;
            }
        }
        if depth == 0 { Ok(pipeline) } else { Err(malformed("missing ')'")) }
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
        self.steps.retain(|step| step.name() != name);
        for step in &mut self.steps {
            if let Step::Ours(pass, settings) = step {
                settings.retain(|setting| setting.0.name != name);
                settings
                    .extend(pass.switches.iter().filter(|switch| switch.name == name).map(|&switch| (switch, false)));
            }
        }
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
            "default" => {
                let level = LEVELS.iter().find(|level| level.0 == parameters);
                let unknown = || PipelineError::unknown("optimization level", parameters, LEVELS.map(|level| level.0));
                self.steps.extend(level.ok_or_else(unknown)?.1.parse::<Self>()?.steps);
            }
            "require" | "invalidate" if ANALYSES.contains(&parameters) => {}
            "require" | "invalidate" => return Err(PipelineError::unknown("analysis", parameters, ANALYSES)),
            _ if host.iter().any(|pass| pass.name() == name) => {
                return Err(PipelineError(format!("the pass '{name}' takes no parameters")));
            }
            "verify" if ANALYSES.contains(&parameters) => self.push("verify", &[])?,
            _ => {
                let known = all_passes().iter().map(|pass| pass.name).chain(host.iter().map(HostPass::name));
                let pass = find(name).ok_or_else(|| PipelineError::unknown("pass name", name, known))?;
                self.steps.push(Step::Ours(pass, parse_parameters(pass, parameters)?));
            }
        }
        Ok(())
    }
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
                return Err(PipelineError::unknown("alias analysis name", name, known));
            }
        }
    }
    options.alias_chain = chain;
    options.host_chain.retain(|link| names.contains(&"default") || names.contains(&link.name()));
    Ok(())
}
