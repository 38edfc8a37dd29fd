//! The jobs that clang's driver plans, and how one that compiles is cut in two.

use std::ffi::OsString;
use std::path::Path;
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

/// What `clang -###` says.
#[derive(Default)]
pub struct Plan {
    /// Each job's program and arguments, in the order to run them.
    pub jobs: Vec<Vec<OsString>>,
    /// The driver's own warnings.
    pub warnings: Vec<u8>,
    /// All of it, which is also what `-v` prints.
    pub transcript: Vec<u8>,
}

impl Plan {
    /// A job is a line of words in double quotes, each after a space. A backslash makes the next byte plain.
    pub fn parse(transcript: Vec<u8>) -> Self {
        let (mut plan, mut rest) = (Self::default(), &transcript[..]);
        while !rest.is_empty() {
            let mut job = Vec::new();
            while let Some(quoted) = rest.strip_prefix(b" \"") {
                let (mut word, mut bytes) = (Vec::new(), quoted.iter());
                while let Some(&byte) = bytes.next().filter(|&&byte| byte != b'"') {
                    word.extend(if byte == b'\\' { bytes.next().copied() } else { Some(byte) });
                }
                job.push(os_string(word));
                rest = bytes.as_slice();
            }
            let line = rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
            if !job.is_empty() {
                plan.jobs.push(job);
            } else if ["warning: ", "note: "].iter().any(|mark| String::from_utf8_lossy(line).contains(mark)) {
                plan.warnings.extend(line);
            }
            rest = &rest[line.len()..];
        }
        Self { transcript, ..plan }
    }
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// A job `clang -cc1 ... ACTION ... -o OUTPUT -x LANGUAGE SOURCE`.
pub struct Compile<'a> {
    job: &'a [OsString],
    /// The places in `job` of the action and of `-o`.
    action: usize,
    output: usize,
}

impl<'a> Compile<'a> {
    /// `None` for any other job, and for one whose code is optimized later, as under `-flto`.
    pub fn recognize(job: &'a [OsString]) -> Option<Self> {
        let is_deferred =
            |arg: &OsString| arg == "-disable-llvm-passes" || arg.as_encoded_bytes().starts_with(b"-flto=");
        if job.get(1)? != "-cc1" || job.iter().any(is_deferred) {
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

    /// Whether the program is built for a tool that watches the heap. Some, such as the leak sanitizer, leave no mark
    /// in the IR. Clang's driver has already expanded the groups and applied each `-fno-sanitize`.
    pub fn watches_heap(&self) -> bool {
        let is_watcher = |name: &str| HEAP_SANITIZERS.iter().any(|start| name.starts_with(start));
        self.job.iter().filter_map(|arg| arg.to_str()).any(|arg| match arg.strip_prefix("-fsanitize=") {
            Some(names) => names.split(',').any(is_watcher),
            None => arg == "-fmemory-profile" || arg.starts_with("-fmemory-profile="),
        })
    }

    /// The job's optimization level, unless it has none, or asks for instrumentation that only LLVM's passes add.
    pub fn replaceable_level(&self) -> Option<&'static str> {
        const NEEDS_PASSES: [&str; 9] = [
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
        // The order of use lists would be written as directives that mean nothing once the IR has changed.
        self.edited(&[(self.action, "-emit-llvm".as_ref()), (self.output + 1, ir)], "-emit-llvm-uselists")
    }

    /// The rest of the job, reading `ir`.
    pub fn back_end(&self, ir: &Path) -> Command {
        let mut edits = vec![(self.output + 3, "ir".as_ref()), (self.output + 4, ir)];
        // The front end's diagnostics must not be overwritten.
        let spare = ir.with_extension("dia");
        let log = self.job.iter().position(|arg| arg == "-serialize-diagnostic-file");
        edits.extend(log.map(|flag| (flag + 1, spare.as_path())));
        let mut command = self.edited(&edits, "-discard-value-names");
        command.arg("-disable-llvm-passes");
        command
    }

    fn edited(&self, replacements: &[(usize, &Path)], dropped: &str) -> Command {
        let mut command = Command::new(&self.job[0]);
        for (place, arg) in self.job.iter().enumerate().skip(1).filter(|&(_, arg)| arg != dropped) {
            command.arg(replacements.iter().find(|edit| edit.0 == place).map_or(Path::new(arg), |edit| edit.1));
        }
        command
    }
}
