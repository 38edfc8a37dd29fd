//! One compile as three steps: clang's front end, memopt, and clang's code generator.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use regex_lite::Regex;

use crate::jobs::{Compile, OPTIMIZATION_RECORD, side_file};
use crate::settings::{Settings, USUAL_PASSES, setting};
use crate::{AS_OPT, Failure, Runner, cannot, ending, reports, say};

pub struct Steps<'a> {
    compile: &'a Compile<'a>,
    settings: &'a Settings,
    /// The IR that memopt reads, and the IR that it writes.
    before: PathBuf,
    after: PathBuf,
    /// The level at which memopt replaces clang's optimizer, if it does.
    level: Option<&'static str>,
}

impl<'a> Steps<'a> {
    pub fn new(compile: &'a Compile, settings: &'a Settings, scratch: &Path) -> Self {
        let [before, after] = ["before.ll", "after.ll"].map(|name| scratch.join(name));
        Self { compile, settings, before, after, level: compile.replaceable_level().filter(|_| settings.replaces) }
    }

    /// What `-###` shows.
    pub fn commands(&self) -> Vec<Command> {
        let back_end = (!self.compile.prints_ir()).then(|| self.compile.back_end(&self.after));
        [self.front_end(), self.optimizer()].into_iter().chain(back_end).collect()
    }

    fn front_end(&self) -> Command {
        let mut command = self.compile.front_end(&self.before);
        command.args(self.level.map(|_| "-disable-llvm-passes"));
        command
    }

    fn optimizer(&self) -> Command {
        let usual = self.level.map_or(USUAL_PASSES.into(), |level| format!("default<{level}>"));
        let mut command = Command::new(env::current_exe().unwrap_or_else(|_| "memopt-cc".into()));
        // The build system runs as many compiles as there are cores.
        command.args([AS_OPT, "-j1", &format!("-passes={}", self.settings.passes.as_ref().unwrap_or(&usual))]);
        command.args(self.compile.watches_heap().then_some("-heap-is-watched"));
        for kind in ["", "-missed", "-analysis"] {
            let pattern = self.compile.value(&format!("-Rpass{kind}=")).and_then(|it| Regex::new(it.to_str()?).ok());
            command.args(pattern.filter(|it| it.is_match("memopt")).map(|_| format!("-pass-remarks{kind}=.")));
        }
        if self.compile.value(OPTIMIZATION_RECORD).is_some() {
            command.arg("-pass-remarks-output").arg(side_file(&self.before, OPTIMIZATION_RECORD));
            command.args(
                self.compile.value("-opt-record-passes").map(|it| format!("-pass-remarks-filter={}", it.display())),
            );
        }
        command
            .args(&self.settings.flags)
            .args(&self.settings.given_flags)
            .arg(&self.before)
            .arg("-o")
            .arg(&self.after);
        command
    }

    pub fn run(mut self, runner: Runner) -> Result<(), Failure> {
        let input = self.keep_standard_input()?;
        let capture = |mut command: Command, stdout: Stdio| {
            if let Some(input) = &input {
                command.stdin(fs::File::open(input).map_err(cannot("read", input))?);
            }
            runner.capture(command.stdout(stdout))
        };
        let mut front = capture(self.front_end(), Stdio::inherit())?;
        if front.status.success() && self.level.is_some() && self.has_coroutine() {
            self.level = None;
            front = capture(self.front_end(), Stdio::inherit())?;
        }
        let (mut said, mut status) = (front.stderr, front.status);
        let optimized = ending(status, "clang").and_then(|()| self.optimize(runner));
        let span = optimized.inspect_err(|_| say(&said))?;
        if self.compile.prints_ir() {
            say(said);
            return self.print_ir().and_then(|()| reports::complete(self.compile, &self.before, None, span));
        }
        let back = capture(self.compile.back_end(&self.after), Stdio::inherit())?;
        status = back.status;
        if !back.stderr.is_empty() {
            // Read from IR, a call or a line of assembly has no place in the source. Clang's own run knows the place.
            let plain = capture(self.compile.for_diagnostics(&self.after.with_extension("spare")), Stdio::null())?;
            said = self.choose_diagnostics(said, &back, plain);
        }
        say(said);
        ending(status, "clang")?;
        reports::complete(self.compile, &self.before, Some(&self.after), span)
    }

    /// Clang's own diagnostics if its code generator has something to say too, and fails alike. Otherwise ours.
    fn choose_diagnostics(&self, front: Vec<u8>, back: &Output, plain: Output) -> Vec<u8> {
        if plain.stderr != front && plain.status.success() == back.status.success() {
            return plain.stderr;
        }
        let [ir, source] = [self.after.as_path(), self.compile.source()].map(Path::to_string_lossy);
        [front, String::from_utf8_lossy(&back.stderr).replace(&*ir, &source).into_bytes()].concat()
    }

    /// A source on standard input may have to be read again.
    fn keep_standard_input(&self) -> Result<Option<PathBuf>, Failure> {
        let (copy, mut source) = (self.before.with_file_name("input"), Vec::new());
        if self.compile.source() != Path::new("-") {
            return Ok(None);
        }
        io::stdin().read_to_end(&mut source).and_then(|_| fs::write(&copy, source)).map_err(cannot("write", &copy))?;
        Ok(Some(copy))
    }

    /// Only LLVM's passes can split a coroutine.
    fn has_coroutine(&self) -> bool {
        const MARK: &[u8] = b"@llvm.coro.";
        fs::read(&self.before).is_ok_and(|text| text.windows(MARK.len()).any(|word| word == MARK))
    }

    /// Gives the times at which the second step has started and ended.
    fn optimize(&self, runner: Runner) -> Result<[SystemTime; 2], Failure> {
        let saved = reports::claim_name(self.compile, setting("MEMOPT_SAVE_IR").map(PathBuf::from))?;
        let mut optimizer = self.optimizer();
        if let Some(name) = reports::claim_name(self.compile, self.settings.count_folder.clone())? {
            optimizer.arg("-count-runs").arg(name);
        }
        let save = |stage: &Path, suffix| {
            let copy = saved.as_ref().map(|name| name.with_added_extension(suffix));
            copy.map_or(Ok(()), |copy| fs::copy(stage, &copy).map(drop).map_err(cannot("write", &copy)))
        };
        save(&self.before, "before.ll")?;
        let start = SystemTime::now();
        runner.run(&mut optimizer).map_err(|_| {
            Failure::Ours(format!(
                "{}: cannot optimize it; MEMOPT_SAVE_IR keeps its IR",
                self.compile.source().display()
            ))
        })?;
        let end = SystemTime::now();
        save(&self.after, "after.ll").map(|()| [start, end])
    }

    /// Writes our text as the result, under the first line of clang's, which names the module.
    fn print_ir(&self) -> Result<(), Failure> {
        let [before, after] = [&self.before, &self.after].map(|ir| fs::read(ir).map_err(cannot("read", ir)));
        let (before, after, output) = (before?, after?, self.compile.output());
        let first_line = |text: &[u8]| text.iter().position(|&byte| byte == b'\n').unwrap_or(0);
        let text = [&before[..first_line(&before)], &after[first_line(&after)..]].concat();
        let written = if output == Path::new("-") {
            io::Write::write_all(&mut io::stdout(), &text)
        } else {
            fs::write(output, text)
        };
        written.map_err(cannot("write", output))
    }
}
