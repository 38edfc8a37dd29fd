//! One function of the page: its lines before and after the passes, side by side, with their places and findings.

use std::collections::{BTreeMap, HashMap};

use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Block, Context, Function, Global, Inst, Module};
use memopt_memssa::{AccessKind, State, View};
use memopt_passes::ranking::{Basis, Profile};
use memopt_passes::{Finding, Removal, Sentence, Subject};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::columns::{Columns, split_number};
use crate::cli::explain::Explained;
use crate::cli::explain::rank::Spot;
use crate::places::{Place, Speaker};

/// Each function as it was read, and which pass has removed each of its accesses.
pub(in crate::cli::explain) struct History {
    originals: HashMap<Global, Function>,
    removed_by: FxHashMap<(Global, Inst), &'static str>,
}

impl History {
    pub fn new(module: &Module) -> Self {
        let originals = module.functions.par_iter().map(|func| (func.global(), func.clone())).collect();
        Self { originals, removed_by: FxHashMap::default() }
    }

    pub fn note(&mut self, removals: &[Removal]) {
        self.removed_by.extend(removals.iter().rev().map(|it| ((it.function, it.inst), it.pass)));
    }
}

/// A line of either version. A label's text is its operand and a colon.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Line {
    Label(Block),
    Inst(Inst),
}

/// A line's part in MemorySSA. The numbers are those of `data.js`.
#[derive(Clone, Copy)]
enum Role {
    Use = 1,
    Def = 2,
    Phi = 3,
    LiveOnEntry = 4,
}

/// A place in the source: the line's text, and where the column is in it, in UTF-16 code units from 1.
#[derive(Clone, PartialEq)]
struct Quote {
    place: Place,
    text: String,
    mark: usize,
}

/// A finding as JSON, with the lines that it refers to set apart.
struct Mark {
    head: String,
    culprit: Option<Line>,
    notes: Vec<(String, Option<Line>)>,
}

#[derive(Default)]
struct Row {
    before: Option<String>,
    after: Option<String>,
    /// Whether the line is also in the other version, in another row.
    has_moved: bool,
    removed_by: Option<&'static str>,
    runs: Option<u64>,
    memory: Option<(Role, Vec<Line>)>,
    quote: Option<Quote>,
    mark: Option<Mark>,
}

pub(in crate::cli::explain) struct Listing {
    rows: Vec<Row>,
    /// The row of each line of the final version.
    row_of: FxHashMap<Line, usize>,
}

fn lines(ctx: &Context, func: &Function) -> Vec<(Line, String)> {
    let printer = FunctionPrinter::new(ctx, func);
    let of_block = |block| {
        let insts = func.insts(block).map(|inst| (Line::Inst(inst), printer.summary(inst)));
        std::iter::once((Line::Label(block), format!("{}:", printer.operand(block)))).chain(insts)
    };
    func.blocks().flat_map(of_block).collect()
}

/// Gives each value of `after` the number that it has in `before`, and a new value a number after all those. Lines that no
/// pass has touched then read the same, and the notes, which quote the input, name the values that the page shows.
fn keep_numbers(before: &[(Line, String)], after: &mut [(Line, String)]) {
    let defined = |(line, text): &(Line, String)| Some((*line, split_number(text.strip_prefix('%')?)?.0));
    let old: FxHashMap<Line, u32> = before.iter().filter_map(defined).collect();
    let mut unused =
        old.values().copied().chain(after.iter().find_map(defined).map(|it| it.1)).max().map_or(0, |last| last + 1)..;
    let renamed = |(line, number)| (number, old.get(&line).copied().or_else(|| unused.next()).unwrap_or(number));
    let new: FxHashMap<u32, u32> = after.iter().filter_map(defined).map(renamed).collect();
    for (_, text) in after {
        let mut parts = text.split('%');
        let mut renumbered = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            renumbered.push('%');
            match split_number(part).and_then(|(number, rest)| Some((new.get(&number)?, rest))) {
                Some((number, rest)) => renumbered.extend([&number.to_string(), rest]),
                None => renumbered.push_str(part),
            }
        }
        *text = renumbered;
    }
}

/// The places in both lists of the longest run of shared lines that has kept its order, by patience sorting.
fn align(before: &FxHashMap<Line, usize>, after: &[(Line, String)]) -> Vec<(usize, usize)> {
    let shared: Vec<(usize, usize)> =
        after.iter().enumerate().filter_map(|(right, it)| Some((*before.get(&it.0)?, right))).collect();
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (place, pair) in shared.iter().enumerate() {
        let length = ends.partition_point(|&end| shared[end].0 < pair.0);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        ends.extend((length == ends.len()).then_some(place));
        ends[length] = place;
    }
    let mut run: Vec<_> =
        std::iter::successors(ends.last().copied(), |&place| previous[place]).map(|it| shared[it]).collect();
    run.reverse();
    run
}

fn memory_of(view: &View, line: Line) -> Option<(Role, Vec<Line>)> {
    let (func, ssa) = (view.func, view.ssa());
    let line_of = |state| match state {
        State::LiveOnEntry => Line::Label(func.entry()),
        State::Def(def) => Line::Inst(def),
        State::Phi(block) => Line::Label(block),
    };
    match line {
        Line::Label(block) if ssa.has_phi(block) => Some((
            Role::Phi,
            view.flow.cfg.predecessors(block).iter().map(|&from| line_of(ssa.state_at_end(from))).collect(),
        )),
        Line::Label(block) => (block == func.entry()).then(|| (Role::LiveOnEntry, Vec::new())),
        Line::Inst(inst) => {
            let role = match ssa.kind(inst)? {
                AccessKind::Def => Role::Def,
                AccessKind::Use => Role::Use,
                AccessKind::Exit => return None,
            };
            Some((role, vec![line_of(ssa.state_before(func, inst))]))
        }
    }
}

fn quote(speaker: &Speaker, inst: Inst) -> Option<Quote> {
    /// A line of up to twice this length is whole.
    const CONTEXT_BYTES: usize = 80;
    let frame = speaker.own_frame(inst)?;
    let [before, after] = speaker.frame_excerpt(frame).map(|it| it.around(CONTEXT_BYTES)).unwrap_or_default();
    let place = frame.place(speaker.sources.ctx);
    Some(Quote {
        mark: if place.column == 0 { 0 } else { before.encode_utf16().count() + 1 },
        place,
        text: before + &after,
    })
}

fn mark(speaker: &Speaker, profile: &Profile, finding: &Finding) -> Mark {
    let function = speaker.func.global();
    let note = |is_hint: bool, sentence: &Sentence| {
        let (message, is_here) = (sentence.text(|value| speaker.name(value)), |it: &(Global, Inst)| {
            it.0 == function && speaker.func.is_live(it.1)
        });
        let elsewhere =
            sentence.at.filter(|it| !is_here(it)).map(|(owner, inst)| Spot::new(&speaker.sources.of(owner), inst));
        let line = sentence.at.filter(is_here).map(|(_, inst)| Line::Inst(inst));
        let at = elsewhere
            .map_or(json!(line.is_some()), |it| json!([it.place.to_string(), it.quote, it.wide_column.is_some()]));
        (json!([message, is_hint, at]).to_string(), line)
    };
    // A hint to keep a value is wrong once the value has been seen to change.
    let has_changed = profile.has_changed(function, finding.inst);
    let hints = finding.hints.iter().filter(|_| has_changed != Some(true)).map(|hint| note(true, &hint.1));
    let notes: Vec<_> = finding.notes.iter().map(|it| note(false, it)).chain(hints).collect();
    let head = json!([
        finding.subject.name(),
        finding.cause.name(),
        finding.bytes,
        finding.loop_depth,
        speaker.variable_name(finding.inst.into()).filter(|_| finding.subject == Subject::Slot),
        speaker.library_function(finding.inst),
        has_changed,
        finding.culprit.is_some(),
        notes.len(),
    ]);
    Mark { head: head.to_string(), culprit: finding.culprit.map(Line::Inst), notes }
}

/// The address of an access within its function: its kind, its place, and how many such come before it. It names the same
/// access after a rebuild. `listing.js` makes the same.
pub(in crate::cli::explain) fn anchor(speaker: &Speaker, explained: &Explained, finding: &Finding) -> String {
    let place_of = |it: &Finding| speaker.own_frame(it.inst).map(|frame| frame.place(speaker.sources.ctx));
    let (place, earlier) = (place_of(finding), explained.selected().take_while(|it| it.inst != finding.inst));
    let nth = earlier.filter(|it| it.subject == finding.subject && place_of(it) == place).count();
    format!("{}{}~{nth}", finding.subject.name(), place.map(|place| format!("@{place}")).unwrap_or_default())
}

impl Listing {
    pub fn new(speaker: &Speaker, history: &History, profile: &Profile, view: &View, explained: &Explained) -> Self {
        let (ctx, function) = (view.ctx, view.func.global());
        let before = history.originals.get(&function).map(|original| lines(ctx, original)).unwrap_or_default();
        let mut after = lines(ctx, view.func);
        keep_numbers(&before, &mut after);
        let [old, new] =
            [&before, &after].map(|lines| lines.iter().map(|it| it.0).zip(0..).collect::<FxHashMap<Line, usize>>());
        let findings: FxHashMap<Inst, &Finding> = explained.selected().map(|finding| (finding.inst, finding)).collect();
        let final_row = |(line, text): (Line, String)| {
            let row = Row {
                after: Some(text),
                has_moved: old.contains_key(&line),
                memory: memory_of(view, line),
                ..Row::default()
            };
            match line {
                Line::Label(block) => Row { runs: Some(shown_runs(profile, function, block)), ..row },
                Line::Inst(inst) => Row {
                    quote: quote(speaker, inst),
                    mark: findings.get(&inst).map(|it| mark(speaker, profile, it)),
                    ..row
                },
            }
        };
        let pairs = align(&old, &after).into_iter().chain([(before.len(), after.len())]);
        let (mut before, mut after) =
            (before.into_iter().enumerate().peekable(), after.into_iter().enumerate().peekable());
        let mut this = Self { rows: Vec::new(), row_of: FxHashMap::default() };
        for (left, right) in pairs {
            while let Some((_, (line, text))) = before.next_if(|it| it.0 < left) {
                let removed_by =
                    if let Line::Inst(inst) = line { history.removed_by.get(&(function, inst)).copied() } else { None };
                this.rows.push(Row {
                    before: Some(text),
                    has_moved: new.contains_key(&line),
                    removed_by,
                    ..Row::default()
                });
            }
            while let Some((place, line)) = after.next_if(|it| it.0 <= right) {
                this.row_of.insert(line.0, this.rows.len());
                let (row, twin) = (final_row(line), before.next_if(|_| place == right).map(|(_, (_, text))| text));
                this.rows.push(Row { has_moved: row.has_moved && twin.is_none(), before: twin, ..row });
            }
        }
        this
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// How many accesses each pass has removed.
    pub fn removed(&self) -> BTreeMap<&'static str, usize> {
        let mut removed = BTreeMap::new();
        self.rows.iter().filter_map(|row| row.removed_by).for_each(|pass| *removed.entry(pass).or_default() += 1);
        removed
    }

    /// `readRows` in `data.js` undoes this.
    pub(super) fn write(&self, columns: &mut Columns) {
        let (mut last_before, mut last_after, mut last_quote) = (0, 0, None::<&Quote>);
        for (row, place) in self.rows.iter().zip(0..) {
            let distance = |line: &Line| self.row_of.get(line).map_or(0, |&other| other as i64 - place);
            let is_same = row.before.is_some() && row.before == row.after;
            let is_new_place = row.quote.is_some() && row.quote.as_ref() != last_quote;
            let flags = [row.before.is_some() && !is_same, row.after.is_some(), is_same, row.mark.is_some()];
            let rarer = [row.removed_by.is_some(), row.has_moved, row.quote.is_some(), is_new_place];
            let bits = |flags: [bool; 4]| flags.iter().rev().fold(0, |bits, &flag| 2 * bits + u64::from(flag));
            columns
                .shapes
                .number(bits(flags) + 16 * row.memory.as_ref().map_or(0, |it| it.0 as u64) + 128 * bits(rarer));
            row.before.iter().filter(|_| !is_same).for_each(|text| columns.code.text(text, &mut last_before));
            row.after.iter().for_each(|text| columns.code.text(text, &mut last_after));
            last_before = if is_same { last_after } else { last_before };
            row.removed_by.iter().for_each(|pass| columns.findings.string(pass));
            row.runs.iter().for_each(|&runs| columns.runs.number(runs));
            if let Some((role, states)) = &row.memory {
                if matches!(role, Role::Phi) {
                    columns.states.number(states.len() as u64);
                }
                states.iter().for_each(|state| columns.states.signed(distance(state)));
            }
            if let Some(quote) = row.quote.as_ref().filter(|_| is_new_place) {
                let is_same_line = last_quote.is_some_and(|it| {
                    (&it.place.file, it.place.line, &it.text) == (&quote.place.file, quote.place.line, &quote.text)
                });
                columns.places.number(2 * quote.mark as u64 + u64::from(is_same_line));
                columns.places.signed(quote.place.column as i64 - quote.mark as i64);
                if !is_same_line {
                    columns.sources.string(&json!([quote.place.file, quote.place.line, quote.text]).to_string());
                }
                last_quote = Some(quote);
            }
            if let Some(mark) = &row.mark {
                columns.findings.string(&mark.head);
                mark.culprit.iter().for_each(|line| columns.links.signed(distance(line)));
                for (note, line) in &mark.notes {
                    columns.notes.text(note, &mut last_after);
                    line.iter().for_each(|line| columns.links.signed(distance(line)));
                }
            }
        }
    }
}

/// An estimate is worth no more than its nearest power of two, and takes less room as one.
fn shown_runs(profile: &Profile, function: Global, block: Block) -> u64 {
    /// JavaScript's numbers hold no more.
    const MAX_RUNS: f64 = (1u64 << 52) as f64;
    let runs = profile.runs(function, block).min(MAX_RUNS);
    (if profile.basis == Basis::Estimated { runs.log2().round().exp2() } else { runs.round() }) as u64
}
