//! The findings as JSON.

use std::io::{self, Write};

use memopt_ir::{Global, Inst};
use memopt_passes::{Finding, Sentence};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::{Explained, Explanation, Total, WIPE_HINT, WIPE_WARNING};
use crate::places::{Place, Sources, Speaker, demangled_name, symbol_name};

/// It changes when a field is removed or changes its meaning.
const VERSION: u32 = 1;

/// A place, and the line that is there.
#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    place: Place,
    text: String,
}

impl Shown {
    fn new(speaker: &Speaker, inst: Inst) -> Self {
        Self { place: speaker.place(inst), text: String::from_utf8_lossy(&speaker.excerpt(inst).text).into() }
    }
}

#[derive(Serialize)]
struct Said {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Shown>,
}

/// One finding, for the JSON file and for the page.
#[derive(Serialize)]
pub(super) struct Record {
    kind: &'static str,
    at: Shown,
    bytes: Option<u64>,
    loop_depth: u32,
    cause: &'static str,
    notes: Vec<Said>,
    hints: Vec<Said>,
}

impl Record {
    pub fn new(speaker: &Speaker, finding: &Finding) -> Self {
        let show = |(owner, inst): (Global, Inst)| match owner == speaker.func.global() {
            true => Shown::new(speaker, inst),
            false => Shown::new(&speaker.sources.of(owner), inst),
        };
        let sentence = |kind, note: &Sentence| Said {
            kind,
            message: note.text(|value| speaker.name(value)),
            at: note.at.map(show),
        };
        Self {
            kind: finding.subject.name(),
            at: Shown::new(speaker, finding.inst),
            bytes: finding.bytes,
            loop_depth: finding.loop_depth,
            cause: finding.cause.name(),
            notes: finding.notes.iter().map(|note| sentence(None, note)).collect(),
            hints: finding.hints.iter().map(|(hint, note)| sentence(Some(hint.name()), note)).collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct CauseTotal {
    cause: &'static str,
    description: &'static str,
    avoidable: bool,
    #[serde(flatten)]
    total: Total,
}

pub(super) fn causes(explanation: &Explanation) -> Vec<CauseTotal> {
    let row = |(cause, total): (memopt_passes::Cause, Total)| CauseTotal {
        cause: cause.name(),
        description: cause.describe(),
        avoidable: cause.is_avoidable(),
        total,
    };
    explanation.totals().into_iter().map(row).collect()
}

pub(super) fn warnings(Explanation { sources, wipes, notes, .. }: &Explanation) -> Vec<serde_json::Value> {
    let warning = |&(function, inst): &(Global, Inst)| {
        let (name, at) = (demangled_name(sources.ctx, function), Shown::new(&sources.of(function), inst));
        json!({ "kind": "wipe-removed", "function": name, "at": at, "message": WIPE_WARNING, "hint": WIPE_HINT })
    };
    let notes = notes.iter().map(|note| json!({ "kind": note.pass, "message": note.message }));
    notes.chain(wipes.iter().map(warning)).collect()
}

fn function(sources: &Sources, explained: &Explained) -> serde_json::Result<Box<RawValue>> {
    #[derive(Serialize)]
    struct Function {
        name: String,
        symbol: String,
        findings: Vec<Record>,
    }
    let speaker = sources.of(explained.function);
    to_raw_value(&Function {
        name: demangled_name(sources.ctx, explained.function),
        symbol: symbol_name(sources.ctx, explained.function),
        findings: explained.findings.iter().map(|finding| Record::new(&speaker, finding)).collect(),
    })
}

pub(super) fn write(explanation: &Explanation, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document {
        version: u32,
        causes: Vec<CauseTotal>,
        warnings: Vec<serde_json::Value>,
        functions: Vec<Box<RawValue>>,
    }
    let functions = explanation.functions.par_iter().map(|it| function(explanation.sources, it));
    let functions = functions.collect::<Result<_, _>>()?;
    let document =
        Document { version: VERSION, causes: causes(explanation), warnings: warnings(explanation), functions };
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, &document)?;
    out.write_all(b"\n")?;
    out.flush()
}
