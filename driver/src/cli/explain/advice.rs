//! Puts a cure that has been tried into the words of C, C++ or Rust, with the promise that it makes.

use indexmap::IndexMap;
use memopt_ir::{Global, Inst};
use memopt_passes::Hint;
use memopt_passes::ranking::{Cure, Parameter, Profile, Remedy, Span};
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

/// `speaker` speaks of the function of the costliest access of the finding.
pub(super) fn offer(speaker: &Speaker, profile: &Profile, cure: &Cure) -> Offer {
    let offer = match &cure.remedy {
        &Remedy::Restrict(parameter) => restrict(speaker, parameter),
        &Remedy::Declare(hint, callee) => declare(speaker, hint, callee),
        Remedy::LocalCopy { accesses, delays_stores } => local_copy(speaker, profile, accesses, *delays_stores),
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

fn local_copy(speaker: &Speaker, profile: &Profile, accesses: &[(Global, Inst, Span)], delays_stores: bool) -> Offer {
    let (sources, mut spans, mut example) = (speaker.sources, IndexMap::new(), None);
    for same in accesses.chunk_by(|a, b| a.0 == b.0) {
        let speaker = sources.of(same[0].0);
        for &(_, access, span) in same {
            let lvalue = speaker.lvalue(access);
            example = example.or_else(|| lvalue.as_ref()?.declaration(sources.ctx, speaker.language()));
            let unnamed = || {
                let place = Spot::new(&speaker, access).place;
                format!("the value at {}:{}", place.file_name(), place.line)
            };
            // Of two inlined copies that differ, the narrower advice holds for both.
            let known = spans.entry(lvalue.map_or_else(unnamed, |it| phrase(&it))).or_insert(span);
            if *known != span {
                *known = Span::Obstacle;
            }
        }
    }
    let names = |span| spans.iter().filter(|it| *it.1 == span).map(|it| it.0.as_str()).collect::<Vec<_>>();
    let (in_loop, bridged) = (names(Span::Loop), names(Span::Obstacle));
    let variables = |names: &[&str]| if names.len() == 1 { "a local variable" } else { "local variables" };
    let kept = match (&in_loop[..], &bridged[..]) {
        (names, []) => format!("{} in {} through the loop", listed(names), variables(names)),
        ([], names) => format!("{} in {} across this", listed(names), variables(names)),
        (names, others) => {
            format!("{} in {} through the loop, and {} across this", listed(names), variables(names), listed(others))
        }
    };
    let it = if spans.len() == 1 { "it" } else { "them" };
    let example = example.map(|example| format!(" (`{example}`)")).unwrap_or_default();
    let ending = if delays_stores { format!(", and store {it} once afterwards") } else { String::new() };
    let touches = if delays_stores { "reads or writes" } else { "writes" };
    let is_valid = match (in_loop.len(), bridged.len()) {
        (0, _) => "",
        (1, 0) => ", and it can be read before the loop",
        (_, 0) => ", and they can be read before the loop",
        _ => ", and the former can be read before the loop",
    };
    let is_seen = accesses.iter().any(|&(function, access, _)| profile.has_changed(function, access) == Some(false));
    let evidence = if is_seen { "; the run saw no change" } else { "" };
    Offer {
        kind: Hint::LocalCopy.name(),
        advice: format!("keep {kept}{example}{ending}"),
        promise: format!("nothing else {touches} {it} meanwhile{is_valid}{evidence}"),
        saving: 0.0,
        at: None,
    }
}

/// Such as "a, b and c".
fn listed(names: &[&str]) -> String {
    match names {
        _ if names.len() > MAX_NAMED => {
            format!("{} and {} more", names[..MAX_NAMED].join(", "), names.len() - MAX_NAMED)
        }
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => names.concat(),
    }
}
