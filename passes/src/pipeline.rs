//! Pipeline text, as in `-passes='function(sroa,loop-mssa(licm),gvn<no-load-pre>)'`.
//!
//! Every pass here handles a whole function or the whole module, so `module(...)`, `cgscc(...)`, `function(...)`, `loop(...)` and
//! `loop-mssa(...)` only group, and a pipeline is the list of its passes.

use std::fmt;
use std::str::FromStr;

use memopt_memssa::AliasAnalysis;

use crate::registry::Action;
use crate::{PassInfo, Switch, all_passes};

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

/// The passes of each `default<...>` pipeline.
const LEVELS: [(&str, &str); 6] = [
    ("O0", "verify"),
    ("O1", "sroa,early-cse<memssa>,memcpyopt,dse,simplifycfg"),
    (
        "O2",
        "sroa,early-cse<memssa>,simplifycfg,function-attrs,require<points-to>,\
         heap-to-stack,memcpyopt,sroa,licm<flagged-stores>,gvn,const-tables,memcpyopt,dse<sink-stores>,adce,simplifycfg",
    ),
    ("O3", "default<O2>"),
    ("Os", "default<O2>"),
    ("Oz", "default<O1>"),
];

/// One pass with its parameters.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) pass: &'static PassInfo,
    pub(crate) settings: Vec<(&'static Switch, bool)>,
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
                _ => pipeline.push(word)?,
            }
            follows_group = delimiter == Some(b')');
            if follows_group {
                depth = depth.checked_sub(1).ok_or_else(|| malformed("unmatched ')'"))?;
            }
        }
        if depth == 0 { Ok(pipeline) } else { Err(malformed("missing ')'")) }
    }
}

impl Pipeline {
    fn push(&mut self, word: &str) -> Result<(), PipelineError> {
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
            "verify" if ANALYSES.contains(&parameters) => self.push("verify")?,
            _ => {
                let unknown = || PipelineError::unknown("pass name", name, all_passes().iter().map(|pass| pass.name));
                let pass = find(name).ok_or_else(unknown)?;
                self.steps.push(Step { pass, settings: parse_parameters(pass, parameters)? });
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
        f.write_str(self.pass.name)?;
        let spell = |&(switch, is_on): &(&Switch, bool)| format!("{}{}", if is_on { "" } else { "no-" }, switch.name);
        let settings: Vec<String> = self.settings.iter().map(spell).collect();
        if settings.is_empty() { Ok(()) } else { write!(f, "<{}>", settings.join(";")) }
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_function_pass = |step: &Step| matches!(step.pass.action, Action::Function(_));
        let spell = |stage: &[Step]| {
            let steps = stage.iter().map(Step::to_string).collect::<Vec<_>>().join(",");
            if is_function_pass(&stage[0]) { format!("function({steps})") } else { steps }
        };
        let stages: Vec<String> =
            self.steps.chunk_by(|a, b| is_function_pass(a) == is_function_pass(b)).map(spell).collect();
        f.write_str(&stages.join(","))
    }
}

/// Reads the value of `-aa-pipeline`: names separated by commas, or `default`. An empty chain knows nothing.
pub fn parse_alias_chain(text: &str) -> Result<Vec<AliasAnalysis>, PipelineError> {
    let mut chain = Vec::new();
    for name in text.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let known = AliasAnalysis::NAMED;
        match known.iter().find(|analysis| analysis.name() == name) {
            Some(&analysis) => chain.push(analysis),
            None if name == "default" => chain.extend(AliasAnalysis::DEFAULT),
            None => {
                return Err(PipelineError::unknown(
                    "alias analysis name",
                    name,
                    known.iter().map(|analysis| analysis.name()),
                ));
            }
        }
    }
    Ok(chain)
}
