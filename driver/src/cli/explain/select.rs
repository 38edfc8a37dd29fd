//! What `-explain=...` selects: functions, also those that have been inlined, and files and lines.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use memopt_ir::{Context, Global, Inst, Md, Module};
use memopt_passes::Finding;

use crate::cli::report::say;
use crate::cli::{Failure, error};
use crate::places::{Speaker, demangled_name, full_name, string_field, subprogram_name, symbol_name};

/// One word of the list. Without lines, it may be a function or a whole file.
struct Selector {
    word: String,
    file: String,
    lines: Option<RangeInclusive<usize>>,
}

pub(super) struct Selection(Vec<Selector>);

/// What has been met of each selector, by its place in the list.
#[derive(Default)]
pub(super) struct Tally {
    in_input: BTreeSet<usize>,
    in_output: BTreeSet<usize>,
    /// The names to suggest for one that matches nothing.
    names: Vec<String>,
}

impl Selector {
    fn new(word: &str) -> Self {
        let with_lines = || {
            let (file, lines) = word.rsplit_once(':')?;
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            Some((file, Some(first.parse().ok()?..=last.parse().ok()?)))
        };
        let (file, lines) = with_lines().unwrap_or((word, None));
        Self { word: word.into(), file: file.into(), lines }
    }

    fn has_place(&self, path: &Path, line: usize) -> bool {
        !self.file.is_empty()
            && path.ends_with(self.file.trim_start_matches("./"))
            && self.lines.as_ref().is_none_or(|lines| lines.contains(&line))
    }
}

fn names_of(ctx: &Context, function: Global) -> [String; 3] {
    [demangled_name, symbol_name, full_name].map(|name| name(ctx, function))
}

impl Selection {
    pub(super) fn new(words: &[String]) -> Self {
        Self(words.iter().map(|word| Selector::new(word)).collect())
    }

    /// Whether anything is left out.
    pub(super) fn is_narrow(&self) -> bool {
        !self.0.is_empty()
    }

    fn named(&self, names: &[String]) -> Vec<usize> {
        (0..self.0.len()).filter(|&place| names.contains(&self.0[place].word)).collect()
    }

    pub(super) fn in_input(&self, module: &Module) -> Tally {
        let mut tally = Tally::default();
        for func in module.functions.iter().filter(|_| self.is_narrow()) {
            let names = names_of(&module.ctx, func.global());
            tally.in_input.extend(self.named(&names));
            tally.names.extend(names.into_iter().take(2));
        }
        tally
    }

    /// The places among `findings` of those that are selected, or `None` if nothing in the function is.
    pub(super) fn choose(&self, speaker: &Speaker, findings: &[Finding]) -> (Option<Vec<usize>>, Tally) {
        let (ctx, all, mut tally) = (speaker.sources.ctx, || (0..findings.len()).collect(), Tally::default());
        if !self.is_narrow() {
            return (Some(all()), tally);
        }
        let mut by_subprogram = HashMap::<Md, Vec<usize>>::new();
        let mut is_selected = |inst: Inst| {
            let mut matches = Vec::new();
            for frame in speaker.frames(inst) {
                matches.extend_from_slice(by_subprogram.entry(frame.subprogram).or_insert_with(|| {
                    let [plain, symbol] =
                        ["name", "linkageName"].map(|it| string_field(ctx, frame.subprogram, it).unwrap_or_default());
                    tally.names.push(plain.clone());
                    self.named(&[plain, symbol, subprogram_name(ctx, frame.subprogram)])
                }));
                let path = frame.path(ctx);
                matches.extend((0..self.0.len()).filter(|&place| self.0[place].has_place(&path, frame.line)));
            }
            if speaker.func.location(inst).is_none() && self.0.iter().any(|it| it.lines.is_some()) {
                let at = speaker.place(inst);
                matches
                    .extend((0..self.0.len()).filter(|&place| self.0[place].has_place(Path::new(&*at.file), at.line)));
            }
            tally.in_output.extend(&matches);
            !matches.is_empty()
        };
        let selected: BTreeSet<Inst> = speaker.func.all_insts().filter(|&inst| is_selected(inst)).collect();
        let whole = self.named(&names_of(ctx, speaker.func.global()));
        let places = match (whole.is_empty(), selected.is_empty()) {
            (false, _) => Some(all()),
            (true, false) => {
                Some((0..findings.len()).filter(|&place| selected.contains(&findings[place].inst)).collect())
            }
            (true, true) => None,
        };
        tally.in_output.extend(whole);
        (places, tally)
    }
}

impl Tally {
    pub(super) fn add(&mut self, other: Self) {
        self.in_input.extend(other.in_input);
        self.in_output.extend(other.in_output);
        self.names.extend(other.names);
    }

    /// Refuses a selector that matches nothing at all.
    pub(super) fn check(&self, selection: &Selection) -> Result<(), Failure> {
        for (place, Selector { word, lines, .. }) in selection.0.iter().enumerate() {
            if self.in_output.contains(&place) {
                continue;
            } else if self.in_input.contains(&place) {
                say(format!(
                    "opt: warning: '{word}' has been inlined or removed; only debug info (-g) can trace its code\n"
                ));
            } else if lines.is_some() {
                return Err(error(format!(
                    "no instruction comes from {word}; lines of the source need debug info (-g)"
                )));
            } else {
                let nearest = self.names.iter().min_by_key(|&known| strsim::levenshtein(word, known));
                let hint = nearest.map(|nearest| format!("; the nearest is '{nearest}'")).unwrap_or_default();
                return Err(error(format!(
                    "the input defines no function '{word}'{hint}\nA file, or a function that is already inlined, is found only with debug info (-g)."
                )));
            }
        }
        Ok(())
    }
}
