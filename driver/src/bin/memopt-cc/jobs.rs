//! How a job that compiles is cut in two.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The flags by which a job of the compiler proper says that it makes an object, assembly or IR.
const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
/// C and C++, as written, preprocessed, or turned into IR by `-save-temps`.
const LANGUAGES: [&str; 5] = ["c", "c++", "cpp-output", "c++-cpp-output", "ir"];
/// The starts of the names of the sanitizers that intercept or check the allocator's calls.
const HEAP_SANITIZERS: [&str; 14] = [
    "address",
    "alloc-token",
    "dataflow",
    "fuzzer",
    "hwaddress",
    "kernel-",
    "leak",
    "memory",
    "memtag",
    "numerical",
    "realtime",
    "scudo",
    "thread",
    "type",
];

/// The options that name a file which only the code generator writes.
const GENERATED_FILES: [&str; 2] = ["-split-dwarf-output", "-stack-usage-file"];
/// The options that name a file which both halves of a job write.
pub const TIME_TRACE: &str = "-ftime-trace=";
pub const OPTIMIZATION_RECORD: &str = "-opt-record-file";
const DIAGNOSTICS: &str = "-serialize-diagnostic-file";

/// A job `clang -cc1 ... ACTION ... -o OUTPUT -x LANGUAGE SOURCE`.
pub struct Compile<'a> {
    job: &'a [OsString],
    /// The places in `job` of the action and of `-o`.
    action: usize,
    output: usize,
}

impl<'a> Compile<'a> {
    /// `None` for any other job, and for one whose code a later job optimizes, as under `-save-temps`.
    pub fn recognize(job: &'a [OsString]) -> Option<Self> {
        if job.get(1)? != "-cc1" || job.iter().any(|arg| arg == "-disable-llvm-passes") {
            return None;
        }
        let action = job.iter().position(|arg| ACTIONS.iter().any(|action| arg == action))?;
        let is_ending = |words: &[OsString]| {
            words[0] == "-o" && words[2] == "-x" && LANGUAGES.iter().any(|&language| words[3] == language)
        };
        Some(Self { job, action, output: job.windows(5).rposition(is_ending)? })
    }

    pub fn source(&self) -> &Path {
        Path::new(&self.job[self.output + 4])
    }

    pub fn output(&self) -> &Path {
        Path::new(&self.job[self.output + 1])
    }

    /// Whether the job's result is IR as text.
    pub fn prints_ir(&self) -> bool {
        self.job[self.action] == "-emit-llvm"
    }

    /// The place of the last value of an option. One that ends in `=` shares a word with its value.
    fn place_of(&self, option: &str) -> Option<usize> {
        match option.ends_with('=') {
            true => self.job.iter().rposition(|arg| arg.as_encoded_bytes().starts_with(option.as_bytes())),
            false => self.job[..self.job.len() - 1].iter().rposition(|arg| arg == option).map(|place| place + 1),
        }
    }

    /// The last value of an option.
    pub fn value(&self, option: &str) -> Option<&OsStr> {
        let word = &self.job[self.place_of(option)?];
        if option.ends_with('=') { Some(word.to_str()?[option.len()..].as_ref()) } else { Some(word) }
    }

    /// Whether the program is built for a tool that watches the heap. Some, such as the leak sanitizer, leave no mark
    /// in the IR. Clang's driver has already expanded the groups and applied each `-fno-sanitize`.
    pub fn watches_heap(&self) -> bool {
        let is_watcher = |name: &str| HEAP_SANITIZERS.iter().any(|start| name.starts_with(start));
        self.job.iter().filter_map(|arg| arg.to_str()).any(|arg| match arg.strip_prefix("-fsanitize=") {
            Some(names) => names.split(',').any(is_watcher),
            None => arg == "-fmemory-profile" || arg.starts_with("-fmemory-profile="),
        })
    }

    /// The job's optimization level, unless it has none, or asks for something that only LLVM's passes do.
    pub fn replaceable_level(&self) -> Option<&'static str> {
        const NEEDS_PASSES: [&str; 11] = [
            "-flto=",
            "-ffat-lto-objects",
            "-fsanitize",
            "-fprofile",
            "-fcoverage-data-file",
            "-coverage",
            "-fmemory-profile",
            "-fpass-plugin",
            "-fenable-matrix",
            "-fobjc-arc",
            "-fpseudo-probe",
        ];
        let mut args = self.job.iter().filter_map(|arg| arg.to_str());
        if args.clone().any(|arg| NEEDS_PASSES.iter().any(|start| arg.starts_with(start))) {
            return None;
        }
        match args.rfind(|arg| arg.starts_with("-O"))? {
            "-O1" | "-Og" => Some("O1"),
            "-O2" => Some("O2"),
            "-O3" | "-Ofast" => Some("O3"),
            "-Os" => Some("Os"),
            "-Oz" => Some("Oz"),
            _ => None,
        }
    }

    /// The job as far as the end of clang's optimizer, writing text to `ir`.
    pub fn front_end(&self, ir: &Path) -> Command {
        let edits = vec![(self.action, "-emit-llvm".into()), (self.output + 1, ir.into())];
        // The order of use lists would be written as directives that mean nothing once the IR has changed.
        self.edited(edits, &["-emit-llvm-uselists"])
    }

    /// The rest of the job, reading `ir`. Its own reports go beside that, where [`side_file`] says.
    pub fn back_end(&self, ir: &Path) -> Command {
        let mut edits = vec![(self.output + 3, "ir".into()), (self.output + 4, ir.into())];
        edits.extend(self.diverted(&[TIME_TRACE, OPTIMIZATION_RECORD, DIAGNOSTICS], ir));
        let mut command = self.edited(edits, &["-discard-value-names", "-v"]);
        command.args(["-disable-llvm-passes", "-Wno-unknown-warning-option"]);
        command
    }

    /// The whole job as clang would run it, for its diagnostics alone. All that it makes goes to `spare` and beside it.
    pub fn for_diagnostics(&self, spare: &Path) -> Command {
        let mut edits = vec![(self.output + 1, spare.into())];
        edits.extend(self.diverted(&[TIME_TRACE, OPTIMIZATION_RECORD], spare));
        edits.extend(self.diverted(&GENERATED_FILES, spare));
        self.edited(edits, &[])
    }

    fn diverted(&self, options: &[&str], beside: &Path) -> Vec<(usize, OsString)> {
        let divert = |option: &&str| {
            let mut word = OsString::from(if option.ends_with('=') { *option } else { "" });
            word.push(side_file(beside, option));
            Some((self.place_of(option)?, word))
        };
        options.iter().filter_map(divert).collect()
    }

    fn edited(&self, replacements: Vec<(usize, OsString)>, dropped: &[&str]) -> Command {
        let mut command = Command::new(&self.job[0]);
        for (place, arg) in self.job.iter().enumerate().skip(1).filter(|(_, arg)| dropped.iter().all(|it| arg != it)) {
            command.arg(replacements.iter().find(|edit| edit.0 == place).map_or(arg, |edit| &edit.1));
        }
        command
    }
}

/// Where the file of `option` goes when it must not overwrite the one that the user has asked for.
pub fn side_file(beside: &Path, option: &str) -> PathBuf {
    beside.with_added_extension(option.trim_matches(['-', '=']))
}
