//! The command line, in LLVM's spelling.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use regex_lite::Regex;

/// Optimizes the memory accesses of LLVM 22 text IR. Every flag takes one dash or two.
#[derive(Parser, Debug)]
#[command(name = "opt", display_name = "memopt", version, args_override_self = true)]
pub(super) struct Flags {
    /// The text IR to read, or - for standard input
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// Where to write the result, or - for standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Write text, as is always done
    #[arg(short = 'S')]
    pub text: bool,
    /// Write no result
    #[arg(long)]
    pub disable_output: bool,
    /// The number of threads [default: one for each core]; the result never depends on it
    #[arg(short = 'j', value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Use this target triple in place of the input's
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// Use this data layout in place of the input's
    #[arg(long, value_name = "LAYOUT")]
    pub data_layout: Option<String>,

    /// The passes to run, such as 'sroa,gvn,dse'
    #[arg(long, short = 'p', value_name = "PIPELINE", help_heading = "Passes")]
    pub passes: Option<String>,
    /// Run the pipeline 'default<OLEVEL>'
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s", "z"], conflicts_with = "passes")]
    pub level: Option<String>,
    /// Turn off these passes, parameters of passes, or index-ranges, wherever the pipeline has them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub switch_off: Vec<String>,
    /// The alias analyses to ask, in order
    #[arg(long, value_name = "ANALYSES")]
    pub aa_pipeline: Option<String>,
    /// How many accesses one MemorySSA walk may examine [default: 100]
    #[arg(long, value_name = "N")]
    pub memssa_check_limit: Option<u32>,
    /// How many steps a points-to solver may take for each constraint before a cheaper one takes over [default: 50]
    #[arg(long, value_name = "N")]
    pub points_to_budget: Option<u32>,
    /// List the passes and their parameters, and stop
    #[arg(long)]
    pub print_passes: bool,
    /// Print the pipeline as -passes would take it, and stop
    #[arg(long)]
    pub print_pipeline_passes: bool,

    /// Verify each function after each pass
    #[arg(long, help_heading = "Finding a fault")]
    pub verify_each: bool,
    /// Check MemorySSA against a fresh one after each pass
    #[arg(long)]
    pub verify_memoryssa: bool,
    /// Number the runs of passes on functions, and skip those after the Nth; -1 skips none
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i64).range(-1..))]
    pub opt_bisect_limit: Option<i64>,
    /// Print each function before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub print_before: Vec<String>,
    /// Print each function after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub print_after: Vec<String>,
    /// Print each function before every pass
    #[arg(long)]
    pub print_before_all: bool,
    /// Print each function after every pass
    #[arg(long)]
    pub print_after_all: bool,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub filter_print_funcs: Vec<String>,

    /// Say what the passes whose names match did
    #[arg(long, value_name = "REGEX", help_heading = "Reports, on standard error")]
    pub pass_remarks: Option<Regex>,
    /// Say what the passes whose names match left alone, and why
    #[arg(long, value_name = "REGEX")]
    pub pass_remarks_missed: Option<Regex>,
    /// Say what else the passes whose names match found
    #[arg(long, value_name = "REGEX")]
    pub pass_remarks_analysis: Option<Regex>,
    /// Count how often each transformation fired
    #[arg(long)]
    pub stats: bool,
    /// Like -stats, but list those that never fired too
    #[arg(long)]
    pub stats_all: bool,
    /// Say where the time went
    #[arg(long)]
    pub time_passes: bool,
    /// Have aa-eval print every answer
    #[arg(long)]
    pub print_all_alias_modref_info: bool,
    /// Say why each load, store, copy and alloca stays, in the module or in these functions
    #[arg(long, value_name = "FUNCTIONS", num_args = 0.., require_equals = true, value_delimiter = ',')]
    pub explain: Option<Vec<String>>,
    /// How many findings -explain shows in full [default: 10, or all for named functions]
    #[arg(long, value_name = "N", requires = "explain")]
    pub explain_limit: Option<usize>,

    /// Write every finding of -explain as JSON
    #[arg(long, value_name = "FILE", help_heading = "Reports, in files")]
    pub explain_json: Option<PathBuf>,
    /// Write a page that shows each function before and after, and why each access stays
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write all remarks in LLVM's YAML
    #[arg(long, value_name = "FILE")]
    pub pass_remarks_output: Option<PathBuf>,
    /// Write only the remarks of the passes whose names match
    #[arg(long, value_name = "REGEX")]
    pub pass_remarks_filter: Option<Regex>,
    /// The format of that file
    #[arg(long, value_name = "FORMAT", value_parser = ["yaml"])]
    pub pass_remarks_format: Option<String>,
    /// Have print<memoryssa> draw for Graphviz, and not print
    #[arg(long, value_name = "FILE")]
    pub dot_cfg_mssa: Option<PathBuf>,
    /// Have dot-cfg write PREFIX.FUNCTION.dot [default: nothing]
    #[arg(long, value_name = "PREFIX")]
    pub cfg_dot_filename_prefix: Option<OsString>,
    /// Draw only the functions whose names contain this
    #[arg(long, value_name = "TEXT")]
    pub cfg_func_name: Option<String>,
}

impl Flags {
    /// Whether any view of the findings is asked for.
    pub fn explains(&self) -> bool {
        self.explain.is_some() || self.explain_json.is_some() || self.report.is_some()
    }

    /// Whether anything is asked for that needs the passes' remarks.
    pub fn needs_remarks(&self) -> bool {
        let patterns = [&self.pass_remarks, &self.pass_remarks_missed, &self.pass_remarks_analysis];
        self.explains() || self.pass_remarks_output.is_some() || patterns.iter().any(|pattern| pattern.is_some())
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
        Self::try_parse_from(respelled)
    }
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
