//! The findings as JSON.

use std::io::{self, Write};

use memopt_ir::{Global, Inst};
use memopt_passes::ranking::Profile;
use memopt_passes::{Finding, Sentence, Subject};
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::{Explained, Explanation, Survey, Total, Totals, WIPE_HINT, WIPE_WARNING};
use crate::places::{Place, Speaker, demangled_name, subprogram_name, symbol_name};

/// It changes when a field is removed or changes its meaning.
pub(super) const VERSION: u32 = 1;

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

#[derive(Serialize)]
struct Record {
    kind: &'static str,
    at: Shown,
    bytes: Option<u64>,
    loop_depth: u32,
    cause: &'static str,
    notes: Vec<Said>,
    hints: Vec<Said>,
    runs: f64,
    cost: f64,
    /// The user's own line, if `at` is in a library.
    #[serde(skip_serializing_if = "Option::is_none")]
    own_at: Option<Shown>,
    /// The function of the source, if it has been inlined.
    #[serde(skip_serializing_if = "Option::is_none")]
    source_function: Option<String>,
    /// The variable that a stack slot holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<String>,
}

impl Record {
    fn new(speaker: &Speaker, profile: &Profile, finding: &Finding) -> Self {
        let (ctx, func, frame) = (speaker.sources.ctx, speaker.func, speaker.nearest_frame(finding.inst));
        let own_at = frame.filter(|_| speaker.library_function(finding.inst).is_some()).map(|frame| Shown {
            place: frame.place(ctx),
            text: speaker.frame_excerpt(frame).map(|it| String::from_utf8_lossy(&it.text).into()).unwrap_or_default(),
        });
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
            runs: rounded(profile.runs(func.global(), func.block_of(finding.inst))),
            cost: rounded(profile.cost(ctx, func, finding.inst)),
            own_at,
            source_function: frame
                .filter(|it| Some(it.subprogram) != speaker.subprogram())
                .map(|it| subprogram_name(ctx, it.subprogram)),
            variable: speaker.variable_name(finding.inst.into()).filter(|_| finding.subject == Subject::Slot),
        }
    }
}

/// An estimate has no use for seventeen digits.
fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

#[derive(Serialize)]
pub(super) struct CauseTotal {
    cause: &'static str,
    description: &'static str,
    avoidable: bool,
    #[serde(flatten)]
    total: Total,
}

pub(super) fn causes(totals: &Totals) -> Vec<CauseTotal> {
    let row = |(cause, total): (memopt_passes::Cause, Total)| CauseTotal {
        cause: cause.name(),
        description: cause.describe(),
        avoidable: cause.is_avoidable(),
        total,
    };
    totals.sorted().into_iter().map(row).collect()
}

pub(super) fn warnings(Explanation { sources, wipes, notes, .. }: &Explanation) -> Vec<serde_json::Value> {
    let warning = |&(function, inst): &(Global, Inst)| {
        let (name, at) = (demangled_name(sources.ctx, function), Shown::new(&sources.of(function), inst));
        json!({ "kind": "wipe-removed", "function": name, "at": at, "message": WIPE_WARNING, "hint": WIPE_HINT })
    };
    let notes = notes.iter().map(|note| json!({ "kind": note.pass, "message": note.message }));
    notes.chain(wipes.iter().map(warning)).collect()
}

pub(super) fn function(Explanation { sources, profile, .. }: &Explanation, explained: &Explained) -> Box<RawValue> {
    #[derive(Serialize)]
    struct Function {
        name: String,
        symbol: String,
        findings: Vec<Record>,
    }
    let speaker = sources.of(explained.function);
    let function = Function {
        name: demangled_name(sources.ctx, explained.function),
        symbol: symbol_name(sources.ctx, explained.function),
        findings: explained.selected().map(|finding| Record::new(&speaker, profile, finding)).collect(),
    };
    to_raw_value(&function).expect("it has no map")
}

pub(super) fn write(survey: &Survey, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a> {
        version: u32,
        causes: Vec<CauseTotal>,
        warnings: &'a [serde_json::Value],
        profile: &'static str,
        cost: f64,
        top: &'a [super::rank::Group],
        functions: &'a [Box<RawValue>],
    }
    let document = Document {
        version: VERSION,
        causes: causes(&survey.totals),
        warnings: &survey.warnings,
        profile: super::basis_name(survey.ranking.basis),
        cost: rounded(survey.ranking.total),
        top: &survey.ranking.groups,
        functions: &survey.records,
    };
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, &document)?;
    out.write_all(b"\n")?;
    out.flush()
}
