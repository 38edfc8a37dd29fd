//! `-explain-top`: the costliest findings, in a few lines each.

use std::collections::HashMap;
use std::fmt::Write as _;

use memopt_passes::ranking::Basis;

use super::rank::{Group, Ranking};
use crate::cli::report::printable;
use crate::places::without_template_arguments;

const MAX_NAME_CHARS: usize = 48;
/// The list of a finding's accesses ends before it is longer than this.
const MAX_LIST_CHARS: usize = 90;

/// The end of a function's name, which is the part that tells it from its neighbours.
pub(super) fn short(name: &str) -> String {
    let name = without_template_arguments(name);
    match name.char_indices().rev().nth(MAX_NAME_CHARS) {
        Some((start, _)) => format!("...{}", &name[start..]),
        None => name,
    }
}

fn with_commas(number: f64) -> String {
    let digits = format!("{number:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

impl Ranking {
    /// A cost as a share of the whole, and in words of memory if those have been counted.
    pub(super) fn amount(&self, cost: f64) -> String {
        let share = format!("{:.1}%", 100.0 * cost / self.total.max(f64::MIN_POSITIVE));
        if self.basis == Basis::Estimated { share } else { format!("{share} ({})", with_commas(cost)) }
    }

    /// Where the costs come from, and how much of them the findings could be.
    pub(super) fn summary(&self) -> [String; 2] {
        let total = with_commas(self.total);
        let basis = match self.basis {
            Basis::Counted => format!("The counted run read and wrote {total} words of memory."),
            Basis::Weights => format!("By its PGO weights, the program reads and writes {total} words of memory."),
            Basis::Estimated => {
                "No profile: costs are estimated. `memopt-cc --explain` and `cargo memopt explain` count them.".into()
            }
        };
        let (avoidable, needed) = (self.amount(self.avoidable), self.amount(self.needed));
        [basis, format!("Obstacles keep {avoidable} that might go, and {needed} that are seen to be needed.")]
    }
}

pub(super) fn render(ranking: &Ranking) -> String {
    let (mut text, mut offered) = (String::new(), HashMap::new());
    let mut line = |line: String| _ = writeln!(text, "{}", printable(&line));
    ranking.summary().into_iter().for_each(&mut line);
    for (group, number) in ranking.groups.iter().zip(1..) {
        let [before, after] = &group.at.quote;
        line(String::new());
        line(format!(
            "{number}. {}: {}: in `{}`, {}",
            ranking.amount(group.cost),
            group.at.place,
            short(&group.at.function),
            group.title()
        ));
        line(format!("    | {before}{after}"));
        if group.at.wide_column.is_some() {
            line(format!("    | {}^", before.replace(|it| it != '\t', " ")));
        }
        if group.obstacle.is_some() {
            line(format!("  kept: {}", accesses(group)));
        }
        let Some(cure) = group.cures.first() else {
            line("  no cure that was tried removes any of it".into());
            continue;
        };
        match *offered.entry((&cure.advice, cure.saving.to_bits())).or_insert(number) {
            earlier if earlier < number => line(format!("  cure: that of {earlier}")),
            _ => {
                let at = cure.at.as_ref().map(|at| format!(", at {}:{}", at.file_name(), at.line)).unwrap_or_default();
                line(format!("  cure, removes {}: {}{at}", ranking.amount(cure.saving), cure.advice));
                line(format!("  you promise: {}", cure.promise));
            }
        }
    }
    text
}

/// The accesses by what they touch, each with its line.
fn accesses(group: &Group) -> String {
    let mut list = String::new();
    for (shown, access) in group.accesses.iter().enumerate() {
        let place = &access.at.place;
        let at = if place.file == group.at.place.file {
            format!("line {}", place.line)
        } else {
            format!("{}:{}", place.file_name(), place.line)
        };
        let object = access.object.as_ref().map(|object| format!(" of {object}")).unwrap_or_default();
        let item = format!("{}{object} at {at}", access.kind);
        if shown > 0 && list.len() + item.len() > MAX_LIST_CHARS {
            return format!("{list}, and {} more", group.accesses.len() - shown);
        }
        list += &format!("{}{item}", if shown > 0 { ", " } else { "" });
    }
    list
}
