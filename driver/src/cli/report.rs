//! What the command says besides its result: diagnostics, statistics and times.

use std::fmt::Write as _;
use std::io::Write as _;
use std::time::{Duration, Instant};

use memopt_ir::text;
use memopt_passes::{Outcome, Pipeline, all_passes};

use super::flags::Flags;

/// Writes to standard error. If that is closed there is nobody left to tell.
pub(super) fn say(text: impl AsRef<[u8]>) {
    super::progress::suspend(|| _ = std::io::stderr().write_all(text.as_ref()));
}

/// `text` without the characters that would end a line or command a terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "?")
}

/// The part of `line` around `column`, and a line with a caret under that.
pub(super) fn with_caret(line: &[u8], column: usize) -> (String, String) {
    /// A line can be megabytes long. This much of it is shown on each side of the caret.
    const CONTEXT_BYTES: usize = 120;
    let (before, after) = line.split_at((column - 1).min(line.len()));
    let shown = |text: &[u8]| printable(&String::from_utf8_lossy(text));
    let dots = |text: &[u8]| if text.len() > CONTEXT_BYTES { "..." } else { "" };
    let before = dots(before).to_owned() + &shown(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
    let after = shown(&after[..after.len().min(CONTEXT_BYTES)]) + dots(after);
    let caret = before.replace(|c| c != '\t', " ") + "^";
    (before + &after, caret)
}

/// `opt: file:line:column: error: message`, the source line and a caret.
pub(super) fn diagnostic(name: &str, severity: &str, error: &text::Error, source: &[u8]) -> String {
    let (line, caret) = with_caret(error.source_line(source), error.column);
    format!("opt: {name}:{}:{}: {severity}: {}\n{line}\n{caret}\n", error.line, error.column, error.message)
}

/// The text of `-print-passes`.
pub(super) fn pass_list() -> String {
    let mut list = String::from("Passes:\n");
    for pass in all_passes() {
        _ = writeln!(list, "  {:24} {}", pass.name, pass.summary);
        for switch in pass.switches {
            let default = if switch.default { "on" } else { "off" };
            _ = writeln!(list, "    {}<{name}>, {0}<no-{name}>: {default} by default", pass.name, name = switch.name);
        }
    }
    list.push_str("Pipelines:\n");
    for name in
        ["O1", "O2", "O3", "Os", "Oz"].map(|level| format!("default<{level}>")).into_iter().chain(["memory<O2>".into()])
    {
        _ = writeln!(list, "  {name:24} {}", name.parse::<Pipeline>().expect("each level has a pipeline"));
    }
    list
}

fn heading(title: &str) -> String {
    let rule = format!("==={}===", "-".repeat(73));
    format!("{rule}\n{}\n{rule}\n\n", format!("{title:^79}").trim_end())
}

/// The text of `-stats`, in LLVM's layout.
pub(super) fn statistics(flags: &Flags, outcome: &Outcome) -> String {
    let count_of =
        |statistic| outcome.statistics.iter().find(|entry| std::ptr::eq(entry.0, statistic)).map_or(0, |entry| entry.1);
    // A host's pass declares no statistics, so its own are known only once they have fired.
    let fired = outcome.statistics.iter().map(|entry| &entry.0);
    let all = all_passes().iter().flat_map(|pass| pass.statistics).chain(fired);
    let mut rows: Vec<_> = all.map(|&statistic| (statistic.pass, statistic.what, count_of(statistic))).collect();
    rows.retain(|row| row.2 > 0 || flags.stats_all);
    rows.sort_unstable();
    rows.dedup();
    let pass_width = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    let count_width = rows.iter().map(|row| row.2.to_string().len()).max().unwrap_or(0);
    let lines = rows.iter().map(|(pass, what, count)| format!("{count:count_width$} {pass:pass_width$} - {what}\n"));
    heading("... Statistics Collected ...") + &lines.collect::<String>() + "\n"
}

/// Splits the whole run into phases, with no gap between them.
pub(super) struct Stopwatch {
    last: Instant,
    phases: Vec<(&'static str, Duration)>,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { last: Instant::now(), phases: Vec::new() }
    }

    /// Ends the phase called `name`.
    pub fn lap(&mut self, name: &'static str) {
        let started = std::mem::replace(&mut self.last, Instant::now());
        self.phases.push((name, self.last - started));
    }

    /// The text of `-time-passes`.
    pub fn report(&self, outcome: &Outcome) -> String {
        let table = |title: &str, rows: &[(&str, Duration)]| {
            let total: Duration = rows.iter().map(|row| row.1).sum();
            let line = |&(name, time): &(&str, Duration)| {
                let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
                format!("  {:9.4} s ({share:5.1}%)  {name}\n", time.as_secs_f64())
            };
            format!("{title}\n{}\n", rows.iter().chain(&[("total", total)]).map(line).collect::<String>())
        };
        let mut passes: Vec<_> = outcome.times.iter().map(|entry| (entry.pass, entry.time)).collect();
        passes.sort_by_key(|row| std::cmp::Reverse(row.1));
        let passes =
            if passes.is_empty() { String::new() } else { table("Each pass, summed over all threads:", &passes) };
        heading("Pass execution timing report") + &table("Wall time of the whole run:", &self.phases) + &passes
    }
}
