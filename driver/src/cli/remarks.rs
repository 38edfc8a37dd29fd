//! Remarks, as lines for people and in the YAML that LLVM's tools read.

use std::fmt::Write as _;

use memopt_passes::{Note, Outcome, Remark, RemarkKind};
use rayon::prelude::*;
use regex_lite::Regex;

use super::flags::Flags;
use super::report::{printable, say};
use super::{Failure, write};
use crate::places::{Place, Sources, Speaker, culprit, symbol_name};

/// Says and writes the remarks that the flags ask for.
pub(super) fn run(flags: &Flags, sources: &Sources, outcome: &Outcome) -> Result<(), Failure> {
    let is_said = |kind: Kind, pass: &str| kind.pattern(flags).is_some_and(|pattern| pattern.is_match(pass));
    if [Kind::Passed, Kind::Missed, Kind::Analysis].iter().any(|kind| kind.pattern(flags).is_some()) {
        for OnModule { pass, message, .. } in on_module(outcome).filter(|it| is_said(it.kind, it.pass)) {
            say(format!("remark: <unknown>:0:0: {pass}: {message}\n"));
        }
        say(lines(sources, &outcome.remarks, |remark| is_said(Kind::of(remark), remark.pass)));
    }
    let Some(path) = &flags.pass_remarks_output else { return Ok(()) };
    let is_written = |pass: &str| flags.pass_remarks_filter.as_ref().is_none_or(|pattern| pattern.is_match(pass));
    write(path, |out| {
        out.write_all(yaml(sources, &outcome.remarks, |remark| is_written(remark.pass)).as_bytes())?;
        on_module(outcome).filter(|it| is_written(it.pass)).try_for_each(|OnModule { kind, pass, name, message }| {
            let args = format!("Args:\n  - String: {}", scalar(&message));
            writeln!(out, "--- !{kind:?}\nPass: {pass}\nName: {name}\nFunction: '[module]'\n{args}\n...")
        })
    })
}

/// A remark on no one function.
struct OnModule {
    kind: Kind,
    pass: &'static str,
    name: String,
    message: String,
}

/// The notes, and the counts of the passes that work on the whole module, which have made no other remarks.
fn on_module(outcome: &Outcome) -> impl Iterator<Item = OnModule> {
    let counts = outcome.statistics.iter().filter(|count| outcome.remarks.iter().all(|it| it.pass != count.0.pass));
    let counts = counts.map(|&(statistic, times)| {
        let counted = RemarkKind::Counted(statistic, times as u32);
        OnModule { kind: Kind::Passed, pass: statistic.pass, name: counted.name(), message: counted.to_string() }
    });
    let note =
        |it: &Note| OnModule { kind: Kind::Analysis, pass: it.pass, name: "Note".into(), message: it.message.clone() };
    counts.chain(outcome.notes.iter().map(note))
}

/// The three kinds that LLVM's flags and YAML tell apart.
#[derive(Clone, Copy, Debug)]
enum Kind {
    Passed,
    Missed,
    Analysis,
}

impl Kind {
    fn pattern(self, flags: &Flags) -> Option<&Regex> {
        match self {
            Self::Passed => flags.pass_remarks.as_ref(),
            Self::Missed => flags.pass_remarks_missed.as_ref(),
            Self::Analysis => flags.pass_remarks_analysis.as_ref(),
        }
    }

    fn of(remark: &Remark) -> Self {
        match remark.kind {
            RemarkKind::Passed(_) | RemarkKind::Counted(..) => Self::Passed,
            RemarkKind::Missed(_) => Self::Missed,
            _ => Self::Analysis,
        }
    }
}

/// Joins what `write` makes of each remark that `is_wanted`, in order.
fn render(
    sources: &Sources,
    remarks: &[Remark],
    is_wanted: impl Fn(&Remark) -> bool + Sync,
    write: impl Fn(&Speaker, &Remark, &mut String) + Sync,
) -> String {
    let of_function = |remarks: &[Remark]| {
        let (speaker, mut text) = (sources.of(remarks[0].function), String::new());
        remarks.iter().filter(|remark| is_wanted(remark)).for_each(|remark| write(&speaker, remark, &mut text));
        text
    };
    remarks.par_chunk_by(|a, b| a.function == b.function).map(of_function).collect()
}

/// The remarks that `-pass-remarks` and its two siblings ask for, one a line.
fn lines(sources: &Sources, remarks: &[Remark], is_wanted: impl Fn(&Remark) -> bool + Sync) -> String {
    render(sources, remarks, is_wanted, |speaker, remark, text| {
        let place = remark.inst.and_then(|inst| speaker.source_place(inst));
        let place = place.map_or_else(|| "<unknown>:0:0".into(), |place| place.to_string());
        let name = symbol_name(speaker.sources.ctx, remark.function);
        let line = format!("remark: {place}: {} in {name}: {}", remark.pass, speaker.remark(remark));
        _ = writeln!(text, "{}", printable(&line));
    })
}

/// The text of `-pass-remarks-output`.
fn yaml(sources: &Sources, remarks: &[Remark], is_wanted: impl Fn(&Remark) -> bool + Sync) -> String {
    render(sources, remarks, is_wanted, |speaker, remark, text| {
        let location = |indent, inst: Option<_>| match inst.and_then(|inst| speaker.source_place(inst)) {
            Some(Place { file, line, column }) => {
                format!("{indent}DebugLoc: {{ File: {}, Line: {line}, Column: {column} }}\n", scalar(&file))
            }
            None => String::new(),
        };
        _ = writeln!(text, "--- !{:?}\nPass: {}\nName: {}", Kind::of(remark), remark.pass, remark.kind.name());
        let function = symbol_name(speaker.sources.ctx, remark.function);
        _ = writeln!(text, "{}Function: {}\nArgs:", location("", remark.inst), scalar(&function));
        if let Some(inst) = remark.inst {
            _ = writeln!(text, "  - Inst: {}\n  - String: ': '", scalar(&speaker.instruction(inst)));
        }
        _ = writeln!(text, "  - String: {}", scalar(&remark.kind.to_string()));
        if let Some(culprit) = culprit(remark) {
            _ = writeln!(text, "  - String: ' '\n  - Culprit: {}", scalar(&speaker.instruction(culprit)));
            text.push_str(&location("    ", Some(culprit)));
        }
        text.push_str("...\n");
    })
}

/// `text` as a YAML string. It is in single quotes, as LLVM writes them, where no control character can be escaped.
fn scalar(text: &str) -> String {
    format!("'{}'", printable(text).replace('\'', "''"))
}
