//! One call of `memopt_optimize`: from bytes and options to a result that C can read.

use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use memopt_ir::text::{self, ParseOptions, SourceSpans};
use memopt_ir::{Module, bitcode};
use memopt_passes::{Outcome, RemarkKind, set_alias_chain};

use super::{MemoptFormat, MemoptRemark, MemoptRemarkKind, MemoptStatistic, MemoptStatus};
use crate::Optimizer;
use crate::places::{Input, Sources, symbol_name};

/// What to do with a module. It is only read while it is used.
pub struct MemoptOptions {
    pub(super) passes: Option<String>,
    pub(super) alias_chain: Option<String>,
    pub(super) name: Option<String>,
    pub(super) format: MemoptFormat,
    pub(super) threads: usize,
    pub(super) wants_remarks: bool,
    pub(super) is_heap_watched: bool,
}

impl Default for MemoptOptions {
    fn default() -> Self {
        let (passes, alias_chain, name, wants_remarks, is_heap_watched) = Default::default();
        Self { passes, alias_chain, name, format: MemoptFormat::AsInput, threads: 1, wants_remarks, is_heap_watched }
    }
}

/// An optimized module with its statistics and remarks, or an error.
pub struct MemoptResult {
    pub(super) status: MemoptStatus,
    pub(super) error: Option<CString>,
    /// It ends with a zero that is not part of the module.
    pub(super) output: Vec<u8>,
    pub(super) statistics: Vec<MemoptStatistic>,
    pub(super) remarks: Vec<MemoptRemark>,
    /// What the statistics and the remarks point to.
    strings: HashMap<String, CString>,
}

type Failure = (MemoptStatus, String);

/// No panic leaves this.
pub(super) fn run(input: Option<&[u8]>, options: &MemoptOptions) -> MemoptResult {
    let (error, statistics, remarks, strings) = Default::default();
    let mut result = MemoptResult { status: MemoptStatus::Ok, error, output: Vec::new(), statistics, remarks, strings };
    let work = || {
        let input = input.ok_or((MemoptStatus::BadInput, "the input is NULL".to_owned()))?;
        let (module, outcome, output) = on_threads(options.threads, || optimize(input, options))??;
        result.output = output;
        crate::on_this_thread(|| result.report(&module, &outcome));
        Ok(())
    };
    let ending: Result<(), Failure> = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err((MemoptStatus::InternalError, format!("internal error: {}", text.unwrap_or("a panic"))))
    });
    if let Err((status, message)) = ending {
        (result.status, result.error, result.output) = (status, Some(c_string(&message)), Vec::new());
    }
    result.output.push(0);
    result
}

/// The threads end before this returns, so that the host may unload the library.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T, Failure> {
    if threads == 1 {
        return Ok(crate::on_this_thread(work));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(256));
    pool.build_scoped(rayon::ThreadBuilder::run, |pool| pool.install(work))
        .map_err(|cause| (MemoptStatus::BadOption, format!("cannot start the threads: {cause}")))
}

fn optimize(input: &[u8], options: &MemoptOptions) -> Result<(Module, Outcome, Vec<u8>), Failure> {
    let bad_option = |cause: memopt_passes::PipelineError| (MemoptStatus::BadOption, cause.to_string());
    let mut optimizer = Optimizer::new();
    let pipeline = optimizer.pipeline(options.passes.as_deref().unwrap_or("default<O2>")).map_err(bad_option)?;
    if let Some(chain) = &options.alias_chain {
        set_alias_chain(&mut optimizer.options.analysis, chain).map_err(bad_option)?;
    }
    optimizer.options.remarks = options.wants_remarks;
    optimizer.options.may_renumber = true;
    optimizer.options.analysis.is_heap_watched = options.is_heap_watched;

    let (mut reading, is_bitcode) = (ParseOptions::default(), bitcode::is_bitcode(input));
    let name = options.name.as_deref().unwrap_or("<input>");
    reading.name = name.into();
    let module = match is_bitcode {
        true => bitcode::read(input, &reading).map_err(|mistake| format!("{name}: {mistake}")),
        false => text::parse(input, &reading).map_err(|it| format!("{name}:{}:{}: {}", it.line, it.column, it.message)),
    };
    let mut module = module.map_err(|message| (MemoptStatus::BadInput, message))?;
    let outcome = optimizer.run(&mut module, &pipeline).map_err(|it| (MemoptStatus::InternalError, it.to_string()))?;
    let mut output = Vec::new();
    let written = match (options.format, is_bitcode) {
        (MemoptFormat::Bitcode, _) | (MemoptFormat::AsInput, true) => bitcode::write_module(&module, &mut output),
        _ => text::print_module(&module, &mut output),
    };
    written.map_err(|cause| (MemoptStatus::BadInput, format!("{name}: cannot be written: {cause}")))?;
    Ok((module, outcome, output))
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "?")).unwrap_or_default()
}

impl MemoptResult {
    /// A copy of `text` that lives as long as the result.
    fn keep(&mut self, text: impl Into<String>) -> *const c_char {
        self.strings.entry(text.into()).or_insert_with_key(|text| c_string(text)).as_ptr()
    }

    fn report(&mut self, module: &Module, outcome: &Outcome) {
        for &(statistic, count) in &outcome.statistics {
            let entry = MemoptStatistic { pass: self.keep(statistic.pass), what: self.keep(statistic.what), count };
            self.statistics.push(entry);
        }
        let input = Input { name: String::new(), text: Vec::new(), spans: SourceSpans::default() };
        let sources = Sources::new(module, &input);
        for remarks in outcome.remarks.chunk_by(|a, b| a.function == b.function) {
            let speaker = sources.of(remarks[0].function);
            let function = self.keep(symbol_name(&module.ctx, remarks[0].function));
            for remark in remarks {
                let place = remark.inst.and_then(|inst| speaker.source_place(inst));
                let (file, line, column) = place.as_ref().map_or(("", 0, 0), |it| (&it.file, it.line, it.column));
                let entry = MemoptRemark {
                    kind: match remark.kind {
                        RemarkKind::Passed(_) | RemarkKind::Counted(..) => MemoptRemarkKind::Passed,
                        RemarkKind::Missed(_) => MemoptRemarkKind::Missed,
                        _ => MemoptRemarkKind::Analysis,
                    },
                    pass: self.keep(remark.pass),
                    name: self.keep(remark.kind.name()),
                    function,
                    message: self.keep(speaker.remark(remark)),
                    file: self.keep(file),
                    line: line as u32,
                    column: column as u32,
                };
                self.remarks.push(entry);
            }
        }
    }
}
