//! The command line, in LLVM's spelling.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use memopt_passes::AliasAnswer;
use regex_lite::Regex;

// The headings of `--help`. Each flag names its own.
const FILES: &str = "Input and output";
const PASSES: &str = "Passes";
const FAULTS: &str = "Finding a fault";
const REPORTS: &str = "Reports, on standard error";
const REPORT_FILES: &str = "Reports, in files";

/// Optimizes the memory accesses of LLVM 22 IR. Every flag takes one dash or two.
#[derive(Parser, Clone, Debug)]
#[command(name = "opt", display_name = "memopt", version, args_override_self = true)]
pub(super) struct Flags {
    /// The command line as it was given.
    #[arg(skip)]
    pub words: Vec<OsString>,
    /// The IR to read, as text or bitcode; - for standard input; or a folder of modules to explain as one build
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// Where to write the result, or - for standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-", help_heading = FILES)]
    pub output: PathBuf,
    /// Write text, as is done unless the output's name ends in .bc
    #[arg(short = 'S', help_heading = FILES)]
    pub text: bool,
    /// Write bitcode, whatever the output is called
    #[arg(long, conflicts_with = "text", help_heading = FILES)]
    pub emit_bc: bool,
    /// Write no result
    #[arg(long, help_heading = FILES)]
    pub disable_output: bool,
    /// The number of threads [default: one for each core]; the result never depends on it
    #[arg(short = 'j', value_name = "N", help_heading = FILES)]
    pub threads: Option<NonZeroUsize>,
    /// Use this target triple in place of the input's
    #[arg(long, value_name = "TRIPLE", help_heading = FILES)]
    pub mtriple: Option<String>,
    /// Use this data layout in place of the input's
    #[arg(long, value_name = "LAYOUT", help_heading = FILES)]
    pub data_layout: Option<String>,
    /// Give this processor to each function that names none
    #[arg(long, value_name = "NAME", help_heading = FILES)]
    pub mcpu: Option<String>,
    /// Add these target features to each function, such as +avx2,-sse4a
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', allow_hyphen_values = true, help_heading = FILES)]
    pub mattr: Vec<String>,
    /// Remove the debug information before the passes run
    #[arg(long, help_heading = FILES)]
    pub strip_debug: bool,
    /// Do not verify the input if no pass is to read it
    #[arg(long, help_heading = FILES)]
    pub disable_verify: bool,

    /// The passes to run, such as 'sroa,gvn,dse'
    #[arg(long, short = 'p', value_name = "PIPELINE", help_heading = PASSES)]
    pub passes: Option<String>,
    /// Run the pipeline 'default<OLEVEL>'; for the memory passes alone, use -passes='memory<OLEVEL>'
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s", "z"], conflicts_with = "passes", help_heading = PASSES)]
    pub level: Option<String>,
    /// Turn off these passes, parameters of passes, or index-ranges, wherever the pipeline has them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = PASSES)]
    pub switch_off: Vec<String>,
    /// Keep every allocation, for a tool such as the leak sanitizer that leaves no mark in the IR
    #[arg(long, help_heading = PASSES)]
    pub heap_is_watched: bool,
    /// The alias analyses to ask, in order
    #[arg(long, value_name = "ANALYSES", help_heading = PASSES)]
    pub aa_pipeline: Option<String>,
    /// How many accesses one MemorySSA walk may examine [default: 100]
    #[arg(long, value_name = "N", help_heading = PASSES)]
    pub memssa_check_limit: Option<u32>,
    /// How many steps a points-to solver may take for each constraint before a cheaper one takes over [default: 50]
    #[arg(long, value_name = "N", help_heading = PASSES)]
    pub points_to_budget: Option<u32>,
    /// Which calls andersen-aa and sfs-aa tell apart: none, call:K, object:K, type:K, clone, summary or selective
    #[arg(long, value_name = "CONTEXT", help_heading = PASSES)]
    pub points_to_context: Option<memopt_memssa::ContextSensitivity>,
    /// How Andersen's solver orders its work and finds cycles: wave, deep, lazy or hybrid [default: wave]
    #[arg(long, value_name = "METHOD", help_heading = PASSES)]
    pub points_to_propagation: Option<memopt_memssa::Propagation>,
    /// Write the points-to constraints of the output to this folder, as tab-separated NAME.facts files
    #[arg(long, value_name = "FOLDER", help_heading = PASSES)]
    pub points_to_facts: Option<PathBuf>,
    /// List the passes and their parameters, and stop
    #[arg(long, help_heading = PASSES)]
    pub print_passes: bool,
    /// Print the pipeline as -passes would take it, and stop
    #[arg(long, help_heading = PASSES)]
    pub print_pipeline_passes: bool,

    /// Verify each function after each pass
    #[arg(long, help_heading = FAULTS)]
    pub verify_each: bool,
    /// Check MemorySSA against a fresh one after each pass
    #[arg(long, help_heading = FAULTS)]
    pub verify_memoryssa: bool,
    /// Check the dominator tree against a fresh one after each pass
    #[arg(long, help_heading = FAULTS)]
    pub verify_dom_info: bool,
    /// Run each function before and after each pass on generated inputs, and stop at the first difference
    #[arg(long, help_heading = FAULTS)]
    pub validate: bool,
    /// How many inputs -validate tries, relative to its default of 10
    #[arg(long, value_name = "N", requires = "validate", value_parser = clap::value_parser!(u32).range(1..=100_000), help_heading = FAULTS)]
    pub validate_effort: Option<u32>,
    /// The seed of those inputs
    #[arg(long, value_name = "N", requires = "validate", help_heading = FAULTS)]
    pub validate_seed: Option<u64>,
    /// After the passes, interpret main for at most so many instructions, and check the analyses against what it does
    #[arg(long, value_name = "STEPS", num_args = 0..=1, require_equals = true, default_missing_value = "100000000", help_heading = FAULTS)]
    pub check_analyses: Option<u64>,
    /// Number the runs of passes on functions, and skip those after the Nth; -1 skips none
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i64).range(-1..), help_heading = FAULTS)]
    pub opt_bisect_limit: Option<i64>,
    /// Print each function before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',', help_heading = FAULTS)]
    pub print_before: Vec<String>,
    /// Print each function after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',', help_heading = FAULTS)]
    pub print_after: Vec<String>,
    /// Print each function before every pass
    #[arg(long, help_heading = FAULTS)]
    pub print_before_all: bool,
    /// Print each function after every pass
    #[arg(long, help_heading = FAULTS)]
    pub print_after_all: bool,
    /// Print each function that a pass has changed
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "verbose", help_heading = FAULTS)]
    pub print_changed: Option<ChangeStyle>,
    /// Print the whole module wherever a function would be printed
    #[arg(long, help_heading = FAULTS)]
    pub print_module_scope: bool,
    /// Name each run of a pass as it starts
    #[arg(long, value_name = "DETAIL", num_args = 0..=1, require_equals = true, default_missing_value = "quiet", value_parser = ["quiet", "verbose"], help_heading = FAULTS)]
    pub debug_pass_manager: Option<String>,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = FAULTS)]
    pub filter_print_funcs: Vec<String>,

    /// Say what the passes whose names match did
    #[arg(long, value_name = "REGEX", help_heading = REPORTS)]
    pub pass_remarks: Option<Regex>,
    /// Say what the passes whose names match left alone, and why
    #[arg(long, value_name = "REGEX", help_heading = REPORTS)]
    pub pass_remarks_missed: Option<Regex>,
    /// Say what else the passes whose names match found
    #[arg(long, value_name = "REGEX", help_heading = REPORTS)]
    pub pass_remarks_analysis: Option<Regex>,
    /// Count how often each transformation fired
    #[arg(long, help_heading = REPORTS)]
    pub stats: bool,
    /// Like -stats, but list those that never fired too
    #[arg(long, help_heading = REPORTS)]
    pub stats_all: bool,
    /// Say where the time went
    #[arg(long, help_heading = REPORTS)]
    pub time_passes: bool,
    /// Have aa-eval print every answer
    #[arg(long, help_heading = REPORTS)]
    pub print_all_alias_modref_info: bool,
    /// Have aa-eval print the answers that are NoAlias
    #[arg(long, help_heading = REPORTS)]
    pub print_no_aliases: bool,
    /// Have aa-eval print the answers that are MayAlias
    #[arg(long, help_heading = REPORTS)]
    pub print_may_aliases: bool,
    /// Have aa-eval print the answers that are PartialAlias
    #[arg(long, help_heading = REPORTS)]
    pub print_partial_aliases: bool,
    /// Have aa-eval print the answers that are MustAlias
    #[arg(long, help_heading = REPORTS)]
    pub print_must_aliases: bool,
    /// Have aa-eval print the answers that are NoModRef
    #[arg(long, help_heading = REPORTS)]
    pub print_no_modref: bool,
    /// Have aa-eval print the answers that are Mod
    #[arg(long, help_heading = REPORTS)]
    pub print_mod: bool,
    /// Have aa-eval print the answers that are Ref
    #[arg(long, help_heading = REPORTS)]
    pub print_ref: bool,
    /// Have aa-eval print the answers that are ModRef
    #[arg(long, help_heading = REPORTS)]
    pub print_modref: bool,
    /// Have aa-eval also compare loads and stores, with their metadata
    #[arg(long, help_heading = REPORTS)]
    pub evaluate_aa_metadata: bool,
    /// Say why each load, store, copy and alloca stays, in the module or in these functions, files or FILE:LINES
    #[arg(long, value_name = "PLACES", num_args = 0.., require_equals = true, value_delimiter = ',', help_heading = REPORTS)]
    pub explain: Option<Vec<String>>,
    /// How many findings -explain shows in full [default: 10, or all for named functions]
    #[arg(long, value_name = "N", requires = "explain", help_heading = REPORTS)]
    pub explain_limit: Option<usize>,
    /// Show the N obstacles that cost most, each with a cure that has been tried [default: 10]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "10", help_heading = REPORTS)]
    pub explain_top: Option<usize>,
    /// Fail if a hot loop runs more loads than it did in this file of -explain-json
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    pub explain_baseline: Option<PathBuf>,

    /// Write every finding of -explain as JSON
    #[arg(long, value_name = "FILE", help_heading = REPORT_FILES)]
    pub explain_json: Option<PathBuf>,
    /// Write the findings of -explain-top as SARIF
    #[arg(long, value_name = "FILE", help_heading = REPORT_FILES)]
    pub explain_sarif: Option<PathBuf>,
    /// Make the output count how often it runs, and keep the input and the counts for `opt -explain-top FOLDER`
    #[arg(long, value_name = "FOLDER/NAME", help_heading = REPORT_FILES)]
    pub count_runs: Option<PathBuf>,
    /// Write a page that shows each function before and after, and why each access stays
    #[arg(long, value_name = "FILE.html", help_heading = REPORT_FILES)]
    pub report: Option<PathBuf>,
    /// Write all remarks in LLVM's YAML
    #[arg(long, value_name = "FILE", help_heading = REPORT_FILES)]
    pub pass_remarks_output: Option<PathBuf>,
    /// Write only the remarks of the passes whose names match
    #[arg(long, value_name = "REGEX", help_heading = REPORT_FILES)]
    pub pass_remarks_filter: Option<Regex>,
    /// The format of that file
    #[arg(long, value_name = "FORMAT", value_parser = ["yaml"], help_heading = REPORT_FILES)]
    pub pass_remarks_format: Option<String>,
    /// Have print<memoryssa> draw for Graphviz, and not print
    #[arg(long, value_name = "FILE", help_heading = REPORT_FILES)]
    pub dot_cfg_mssa: Option<PathBuf>,
    /// Have dot-cfg write PREFIX.FUNCTION.dot [default: nothing]
    #[arg(long, value_name = "PREFIX", help_heading = REPORT_FILES)]
    pub cfg_dot_filename_prefix: Option<OsString>,
    /// Draw only the functions whose names contain this
    #[arg(long, value_name = "TEXT", help_heading = REPORT_FILES)]
    pub cfg_func_name: Option<String>,
}

/// What `-print-changed` shows.
#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
pub(super) enum ChangeStyle {
    /// The module at the start, each changed function, and a line for each run that changes nothing
    Verbose,
    /// Only the changed functions
    Quiet,
    /// Like verbose, with + and - before the lines that differ
    Diff,
    /// Like quiet, with + and - before the lines that differ
    DiffQuiet,
}

impl Flags {
    /// The kinds of answer that `aa-eval` is asked to print.
    pub fn printed_answers(&self) -> Vec<AliasAnswer> {
        let asked = [
            (self.print_no_aliases, AliasAnswer::NoAlias),
            (self.print_may_aliases, AliasAnswer::MayAlias),
            (self.print_partial_aliases, AliasAnswer::PartialAlias),
            (self.print_must_aliases, AliasAnswer::MustAlias),
            (self.print_no_modref, AliasAnswer::NoModRef),
            (self.print_mod, AliasAnswer::Mod),
            (self.print_ref, AliasAnswer::Ref),
            (self.print_modref, AliasAnswer::ModRef),
        ];
        asked.into_iter().filter_map(|(is_asked, kind)| is_asked.then_some(kind)).collect()
    }

    /// Whether the result is to be bitcode, and not text.
    pub fn writes_bitcode(&self) -> bool {
        self.emit_bc || (!self.text && self.output.extension().is_some_and(|extension| extension == "bc"))
    }

    /// Whether any view of the findings is asked for.
    pub fn explains(&self) -> bool {
        let files = [&self.explain_json, &self.explain_sarif, &self.explain_baseline, &self.report];
        self.explain.is_some() || self.explain_top.is_some() || files.iter().any(|file| file.is_some())
    }

    /// How many findings are ranked, and have their cures tried.
    pub fn ranked_findings(&self) -> usize {
        /// A page or an editor has room for more than a terminal.
        const IN_FILES: usize = 25;
        self.explain_top.unwrap_or(if self.report.is_some() || self.explain_sarif.is_some() { IN_FILES } else { 0 })
    }

    /// Whether anything is asked for that needs the passes' remarks.
    pub fn needs_remarks(&self) -> bool {
        let patterns = [&self.pass_remarks, &self.pass_remarks_missed, &self.pass_remarks_analysis];
        self.explains()
            || self.count_runs.is_some()
            || self.pass_remarks_output.is_some()
            || patterns.iter().any(|pattern| pattern.is_some())
    }

    /// The files that reports are to be written to or compared with, each with its flag.
    pub fn side_outputs(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let flags = [
            ("-explain-json", &self.explain_json),
            ("-explain-sarif", &self.explain_sarif),
            ("-explain-baseline", &self.explain_baseline),
            ("-report", &self.report),
            ("-pass-remarks-output", &self.pass_remarks_output),
            ("-dot-cfg-mssa", &self.dot_cfg_mssa),
        ];
        flags.into_iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?)))
    }

    pub fn from_args(args: &[OsString]) -> Result<Self, clap::Error> {
        let command = Self::command();
        let is_switch = |name: &str| {
            command.get_arguments().any(|arg| arg.get_long() == Some(name) && !arg.get_action().takes_values())
        };
        let flag_count = args.iter().position(|arg| arg == "--").unwrap_or(args.len());
        let respelled = args.iter().enumerate().filter_map(|(position, arg)| match arg.to_str() {
            Some(flag) if (1..flag_count).contains(&position) => respell(flag, is_switch).map(OsString::from),
            _ => Some(arg.clone()),
        });
        let flags = Self::try_parse_from(respelled).map_err(|mistake| from_llvm(&mistake).unwrap_or(mistake))?;
        Ok(Self { words: args.to_vec(), ..flags })
    }
}

/// A better message for a flag that is unknown here, if it is one of LLVM's or names a pass in LLVM's older way.
fn from_llvm(mistake: &clap::Error) -> Option<clap::Error> {
    let flag =
        mistake.get(ContextKind::InvalidArg).filter(|_| mistake.kind() == ErrorKind::UnknownArgument)?.to_string();
    let name = flag.strip_prefix("--")?;
    let message = if memopt_passes::all_passes().iter().any(|pass| pass.name == name) {
        format!("'{name}' is a pass: run it with -passes={name}\n")
    } else if include_str!("llvm_flags.txt").split_whitespace().any(|theirs| theirs == name) {
        format!("unknown flag '-{name}': LLVM's opt has it, but memopt does not\n")
    } else {
        return None;
    };
    Some(clap::Error::raw(ErrorKind::UnknownArgument, message))
}

/// Turns LLVM's spelling into the usual one: `-passes=x` into `--passes=x`, `--S` into `-S`, `-stats=1` into `--stats`.
/// A switch that is turned off is dropped.
fn respell(arg: &str, is_switch: impl Fn(&str) -> bool) -> Option<String> {
    let flag = arg.strip_prefix("--").or(arg.strip_prefix('-')).unwrap_or_default();
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    Some(match (name.as_bytes(), value) {
        ([] | [b'0'..=b'9', ..], _) => arg.into(),
        ([_] | [b'O', _] | [b'j', b'0'..=b'9', ..], _) => format!("-{flag}"),
        (_, "true" | "1") if is_switch(name) => format!("--{name}"),
        (_, "false" | "0") if is_switch(name) => return None,
        _ => format!("--{flag}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flag_is_under_a_heading() {
        let command = Flags::command();
        for flag in command.get_arguments().filter(|flag| !flag.is_positional()) {
            assert!(flag.get_help_heading().is_some(), "{flag}");
        }
    }

    #[test]
    fn every_flag_that_names_a_file_is_checked_for_collisions() {
        let command = Flags::command();
        let takes_path = |flag: &&clap::Arg| flag.get_value_parser().type_id() == std::any::TypeId::of::<PathBuf>();
        // The files in a folder are checked as their names become known.
        let names_file = |flag: &&clap::Arg| flag.get_value_names().is_none_or(|names| !names[0].starts_with("FOLDER"));
        for name in command.get_arguments().filter(takes_path).filter(names_file).filter_map(clap::Arg::get_long) {
            let flags = Flags::from_args(&["opt".into(), format!("-{name}=file").into()]).unwrap();
            assert_eq!(flags.side_outputs().map(|(flag, _)| &flag[1..]).collect::<Vec<_>>(), [name]);
        }
    }
}
