//! The findings as a compiler's diagnostics: totals, the weightiest findings by cause, and the largest copies.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write as _;

use memopt_ir::{Global, Inst};
use memopt_passes::{Cause, Finding, Subject};

use super::{Explanation, WIPE_HINT, WIPE_WARNING};
use crate::cli::report::{printable, with_caret};
use crate::places::{Excerpt, Sources, Speaker, demangled_name};

/// How many findings, copies and warnings are shown unless the user asks for more.
const DEFAULT_LIMIT: usize = 10;
/// The name of a C++ template's instance can fill a screen.
const MAX_NAME_CHARS: usize = 100;

type Entry<'a> = (Global, &'a Finding);

/// Without a `limit`, only findings that might be avoided are shown in full.
pub(super) fn render(explanation: &Explanation, limit: Option<usize>) -> String {
    let mut page = Page { sources: explanation.sources, speakers: HashMap::new(), text: String::new() };
    let count = limit.unwrap_or(DEFAULT_LIMIT);
    let totals = explanation.totals().sorted();
    let groups = page.pick(explanation, count, limit.is_some());
    let shown: usize = groups.iter().map(|group| group.1.len()).sum();
    for (cause, entries) in groups {
        page.line(format!("== {}: {}", cause.name(), cause.describe()));
        entries.into_iter().for_each(|entry| page.finding(entry));
    }
    page.copies(explanation, count);
    for &(function, inst) in explanation.wipes.iter().take(count.max(DEFAULT_LIMIT)) {
        page.placed("", function, inst, &format!("warning: in `{}`, {WIPE_WARNING}", page.function_name(function)));
        page.line(format!("  hint: {WIPE_HINT}"));
        page.line("");
    }

    let mut subjects = BTreeMap::<Subject, usize>::new();
    explanation.findings().for_each(|(_, finding)| *subjects.entry(finding.subject).or_default() += 1);
    let counts: Vec<String> = subjects.iter().map(|(subject, &count)| counted(count as u64, subject.name())).collect();
    let counts = if counts.is_empty() { "nothing".into() } else { counts.join(", ") };
    page.line(format!("== what stays in {}: {counts}", counted(explanation.selected().count() as u64, "function")));
    for (position, (cause, total)) in totals.iter().enumerate() {
        if position == 0 || totals[position - 1].0.is_avoidable() != cause.is_avoidable() {
            let title = if cause.is_avoidable() { "might be avoided" } else { "work that the program asks for" };
            page.line(format!("  count  in loops  {title}"));
        }
        page.line(format!("{:7} {:9}  {:19} {}", total.count, total.in_loops, cause.name(), cause.describe()));
    }
    let all: usize = subjects.values().sum();
    if shown < all {
        page.line(format!("{shown} of {all} shown; for more, use -explain=FUNCTION, -explain-limit=N or -report=FILE"));
    }
    if let Some(more) = explanation.wipes.len().checked_sub(count.max(DEFAULT_LIMIT)).filter(|&more| more > 0) {
        page.line(format!("warning: {} of a local buffer deleted", counted(more as u64, "more wipe")));
    }
    explanation.notes.iter().for_each(|note| page.line(format!("warning: {}", note.message)));
    page.text
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        (_, None) => format!("{count} {noun}s"),
    }
}

struct Page<'a> {
    sources: &'a Sources<'a>,
    speakers: HashMap<Global, Speaker<'a>>,
    text: String,
}

impl<'a> Page<'a> {
    fn speaker(&mut self, function: Global) -> &Speaker<'a> {
        self.speakers.entry(function).or_insert_with(|| self.sources.of(function))
    }

    fn line(&mut self, line: impl AsRef<str>) {
        _ = writeln!(self.text, "{}", printable(line.as_ref()));
    }

    fn function_name(&self, function: Global) -> String {
        let name = demangled_name(self.sources.ctx, function);
        name.char_indices().nth(MAX_NAME_CHARS).map_or_else(|| name.clone(), |(end, _)| format!("{}...", &name[..end]))
    }

    /// Up to `limit` findings, shared out among the causes, with the weightiest first.
    fn pick<'e>(&mut self, explanation: &'e Explanation, limit: usize, all: bool) -> Vec<(Cause, Vec<Entry<'e>>)> {
        let mut groups = BTreeMap::<Cause, Vec<Entry>>::new();
        for entry in explanation.findings().filter(|entry| all || entry.1.cause.is_avoidable()) {
            groups.entry(entry.1.cause).or_default().push(entry);
        }
        let weight = |&(function, finding): &Entry| {
            let func = explanation.sources.of(function).func;
            // Costs are not negative, so their bits are in the same order.
            explanation.profile.cost(explanation.sources.ctx, func, finding.inst).to_bits()
        };
        let mut ranked = Vec::new();
        for (cause, mut entries) in groups {
            let has_line =
                |(function, finding): &Entry| self.sources.of(*function).func.location(finding.inst).is_some();
            entries.sort_by_cached_key(|entry| Reverse((weight(entry), entry.1.hints.len(), has_line(entry))));
            // Inlining makes many instructions of one place in the source. A short list needs only one of them.
            let mut seen = HashSet::new();
            let is_new = |entry: &Entry| all || seen.insert(self.speaker(entry.0).place(entry.1.inst));
            let best = entries.into_iter().filter(is_new).take(limit);
            ranked.extend(best.enumerate().map(|(rank, it)| ((!cause.is_avoidable(), rank, Reverse(weight(&it))), it)));
        }
        ranked.sort_by_key(|ranked| ranked.0);
        let mut picked: Vec<(Cause, Vec<Entry>)> = Vec::new();
        for (_, entry) in ranked.into_iter().take(limit) {
            match picked.iter_mut().find(|group| group.0 == entry.1.cause) {
                Some(group) => group.1.push(entry),
                None => picked.push((entry.1.cause, vec![entry])),
            }
        }
        picked
    }

    /// `message` after the place of `inst`, and then its line.
    fn placed(&mut self, indent: &str, function: Global, inst: Inst, message: &str) {
        let speaker = self.speaker(function);
        let (place, Excerpt { text, column }) = (speaker.place(inst), speaker.excerpt(inst));
        self.line(format!("{indent}{place}: {message}"));
        let code = text.trim_ascii_start();
        let (code, caret) = with_caret(code, column.saturating_sub(text.len() - code.len()).max(1));
        self.line(format!("    | {code}"));
        if column > 0 {
            self.line(format!("    | {caret}"));
        }
    }

    fn finding(&mut self, (function, finding): Entry) {
        let size = finding.bytes.map(|bytes| format!(" of {}", counted(bytes, "byte"))).unwrap_or_default();
        let depth = if finding.loop_depth > 0 { format!(", at loop depth {}", finding.loop_depth) } else { "".into() };
        let variable =
            self.speaker(function).variable_name(finding.inst.into()).filter(|_| finding.subject == Subject::Slot);
        let size = size + &variable.map(|name| format!(" for `{name}`")).unwrap_or_default();
        let title = format!("{}{size} stays in `{}`{depth}", finding.subject.name(), self.function_name(function));
        self.placed("", function, finding.inst, &title);
        let speaker = self.speaker(function);
        if let Some((frame, library)) = speaker.own_frame(finding.inst).zip(speaker.library_function(finding.inst)) {
            self.line(format!(
                "  {}: note: it is inside `{library}`, which is called here",
                frame.place(self.sources.ctx)
            ));
        }
        let notes = finding.notes.iter().map(|note| ("note", note));
        for (label, note) in notes.chain(finding.hints.iter().map(|hint| ("hint", &hint.1))) {
            let speaker = self.speaker(function);
            let message = format!("{label}: {}", note.text(|value| speaker.name(value)));
            match note.at {
                Some((owner, inst)) => self.placed("  ", owner, inst, &message),
                None => self.line(format!("  {message}")),
            }
        }
        self.line("");
    }

    fn copies(&mut self, explanation: &Explanation, limit: usize) {
        let mut copies: Vec<Entry> = explanation.findings().filter(|entry| entry.1.subject == Subject::Copy).collect();
        if copies.is_empty() || limit == 0 {
            return;
        }
        copies.sort_by_key(|entry| Reverse((entry.1.bytes, entry.1.loop_depth)));
        self.line("== copies that stay, largest first");
        self.line("   bytes  loops  cause               place");
        for (function, copy) in copies.into_iter().take(limit) {
            let bytes = copy.bytes.map_or_else(|| "varies".into(), |bytes| bytes.to_string());
            let (name, place) = (self.function_name(function), self.speaker(function).place(copy.inst));
            self.line(format!("{bytes:>8} {:6}  {:19} {place} in `{name}`", copy.loop_depth, copy.cause.name()));
        }
        self.line("");
    }
}
