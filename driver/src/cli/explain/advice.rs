//! Puts a cure that has been tried into the words of C, C++ or Rust, with the promise that it makes.

use indexmap::IndexSet;
use memopt_ir::{Global, Inst};
use memopt_passes::ranking::{Cure, Parameter, Profile, Remedy};
use memopt_passes::{Finding, Hint};
use serde::Serialize;

use super::rank::Spot;
use super::top::short;
use crate::places::{
    Frame, Language, Lvalue, Place, Sources, Speaker, demangled_name, is_in_library, string_field, subprogram_name,
    subprogram_of,
};

/// How many of the variables of one cure are named.
const MAX_NAMED: usize = 6;

#[derive(Serialize)]
pub(super) struct Offer {
    pub kind: &'static str,
    /// What to change.
    pub advice: String,
    /// What has to be true of the program for the change to be right.
    pub promise: String,
    /// The words of memory that it removes, also from other findings.
    pub saving: f64,
    /// The declaration to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Place>,
}

pub(super) fn may_edit(sources: &Sources, parameter: Parameter) -> bool {
    let Parameter::Variable(variable) = parameter else { return true };
    string_field(sources.ctx, variable, "name").is_some() && !is_in_library(sources.ctx, variable)
}

pub(super) fn phrase(lvalue: &Lvalue) -> String {
    match &lvalue.private {
        Some(member) if member.is_empty() => format!("a part of `{}`", lvalue.text),
        Some(member) => format!("the `{member}` of `{}`", lvalue.text),
        None => format!("`{}`", lvalue.text),
    }
}

/// `speaker` speaks of the function of `first`, the costliest access of the finding.
pub(super) fn offer(speaker: &Speaker, profile: &Profile, first: &Finding, cure: &Cure) -> Offer {
    let offer = match &cure.remedy {
        &Remedy::Restrict(parameter) => restrict(speaker, parameter),
        &Remedy::Declare(hint, callee) => declare(speaker, hint, callee),
        Remedy::LocalCopy { accesses, delays_stores } => local_copy(speaker, profile, first, accesses, *delays_stores),
    };
    Offer { saving: cure.saving, ..offer }
}

fn restrict(speaker: &Speaker, parameter: Parameter) -> Offer {
    let ctx = speaker.sources.ctx;
    let (name, function, at) = match parameter {
        Parameter::Variable(variable) => (
            format!("`{}`", string_field(ctx, variable, "name").unwrap_or_default()),
            subprogram_of(ctx, variable).map(|it| subprogram_name(ctx, it)).unwrap_or_default(),
            Frame::of_variable(ctx, variable).map(|frame| frame.place(ctx)),
        ),
        Parameter::Unnamed(function, arg) => {
            (format!("argument {}", arg.as_u32() + 1), demangled_name(ctx, function), None)
        }
    };
    let function = short(&function);
    let advice = match speaker.language() {
        Language::C => format!("declare {name} of `{function}` `restrict`"),
        Language::Cxx if name == "`this`" => format!("write `__restrict` after the parameters of `{function}`"),
        Language::Cxx => format!("declare {name} of `{function}` `__restrict`"),
        Language::Rust => {
            format!("make {name} of `{function}` a `&mut` reference, or a `&` to plain data if it only reads")
        }
    };
    let promise = format!("during a call, bytes that are written are reached only through {name}, or never through it");
    Offer { kind: Hint::Restrict.name(), advice, promise, saving: 0.0, at }
}

fn declare(speaker: &Speaker, hint: Hint, callee: Global) -> Offer {
    let name = short(&demangled_name(speaker.sources.ctx, callee));
    let (attribute, promise) = match hint {
        Hint::Pure => ("pure", "writes no memory, and always returns"),
        Hint::Const => ("const", "depends only on its arguments, and always returns"),
        _ => ("nothrow", "never unwinds"),
    };
    let advice = match (speaker.language(), hint) {
        (Language::Rust, Hint::NoThrow) => format!("make `{name}` `extern \"C\"`, or build with `panic = \"abort\"`"),
        (Language::Rust, _) => {
            format!("mark `{name}` `#[inline]`, or build with `lto = true`, so that its body is seen")
        }
        (Language::Cxx, Hint::NoThrow) => format!("declare `{name}` `noexcept`"),
        (Language::Cxx, _) => format!("declare `{name}` `[[gnu::{attribute}]]`"),
        (Language::C, _) => format!("declare `{name}` `__attribute__(({attribute}))`"),
    };
    Offer { kind: hint.name(), advice, promise: format!("`{name}` {promise}"), saving: 0.0, at: None }
}

fn local_copy(
    speaker: &Speaker,
    profile: &Profile,
    first: &Finding,
    accesses: &[(Global, Inst)],
    delays_stores: bool,
) -> Offer {
    let (sources, mut names, mut example) = (speaker.sources, IndexSet::new(), None);
    for same in accesses.chunk_by(|a, b| a.0 == b.0) {
        let speaker = sources.of(same[0].0);
        for &(_, access) in same {
            let lvalue = speaker.lvalue(access);
            example = example.or_else(|| lvalue.as_ref()?.declaration(sources.ctx, speaker.language()));
            let unnamed = || {
                let Spot { function, place, .. } = Spot::new(&speaker, access);
                format!("what `{}` accesses at {}:{}", short(&function), place.file_name(), place.line)
            };
            names.insert(lvalue.map_or_else(unnamed, |it| phrase(&it)));
        }
    }
    let (it, variable) = if names.len() == 1 { ("it", "a local variable") } else { ("them", "local variables") };
    let more = names.len().checked_sub(MAX_NAMED).filter(|&more| more > 0).map(|more| format!("{more} more"));
    let mut names: Vec<String> = names.into_iter().take(MAX_NAMED).chain(more).collect();
    let last = names.pop().unwrap_or_default();
    let list = if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) };
    let span = if first.is_repeated_by_loop() { "through the loop" } else { "across this" };
    let example = example.map(|example| format!(" (`{example}`)")).unwrap_or_default();
    let ending = if delays_stores { format!(", and store {it} once afterwards") } else { String::new() };
    let touches = if delays_stores { "reads or writes" } else { "writes" };
    let is_valid = if first.is_repeated_by_loop() {
        format!(", and {it} can be read before the loop").replace("them", "they")
    } else {
        String::new()
    };
    let is_seen = accesses.iter().any(|&(function, access)| profile.has_changed(function, access) == Some(false));
    let evidence = if is_seen { "; the run saw no change" } else { "" };
    Offer {
        kind: Hint::LocalCopy.name(),
        advice: format!("keep {list} in {variable} {span}{example}{ending}"),
        promise: format!("nothing else {touches} {it} meanwhile{is_valid}{evidence}"),
        saving: 0.0,
        at: None,
    }
}
