//! Reads the input, as text, bitcode or three-address code.

use std::io::{self, Read};
use std::path::Path;

use memopt_ir::text::{self, ParseOptions, SourceSpans};
use memopt_ir::{Module, bitcode};

use super::flags::Flags;
use super::report::{self, Stopwatch, say};
use super::{Failure, error};
use crate::places::Input;

/// The input's name and its bytes.
pub(super) fn read(path: &Path) -> Result<(String, Vec<u8>), Failure> {
    let mut source = Vec::new();
    let (name, result) = match path.to_str() {
        Some("-") => ("<stdin>".to_owned(), io::stdin().read_to_end(&mut source)),
        _ => (path.display().to_string(), std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut source))),
    };
    result.map_err(|cause| error(format!("cannot read '{name}': {cause}")))?;
    Ok((name, source))
}

/// Takes the source, so that its memory is free for the passes unless remarks are to quote it.
pub(super) fn parse(
    flags: &Flags,
    name: String,
    source: Vec<u8>,
    is_verified: bool,
    stopwatch: &mut Stopwatch,
) -> Result<(Module, Option<Input>), Failure> {
    let mut options = ParseOptions::default();
    (options.name, options.triple, options.data_layout) = (name, flags.mtriple.clone(), flags.data_layout.clone());
    if bitcode::is_bitcode(&source) {
        return read_bitcode(flags, options, &source, stopwatch);
    }
    let refuse = |mistake| Failure::User(report::diagnostic(&options.name, "error", &mistake, &source));
    if flags.input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tac")) {
        let (module, spans) = crate::tac::parse_with_spans(&source, &options).map_err(refuse)?;
        let starts = spans
            .iter()
            .flat_map(|(function, spans)| spans.iter().map(move |(inst, span)| (function, inst, span.start)));
        let spans = flags.needs_remarks().then(|| SourceSpans::new(&source, starts));
        stopwatch.lap("parsing");
        return Ok((module, spans.map(|spans| Input { name: options.name, text: source, spans })));
    }
    let unverified = text::parse_unverified(&source, &options).map_err(refuse)?;
    stopwatch.lap("parsing");
    if !is_verified {
        return Ok((unverified.without_verifying(), None));
    }
    let spans = flags.needs_remarks().then(|| unverified.spans());
    let (module, warning) = unverified.verify().map_err(refuse)?;
    match warning {
        Some(warning) if warning.offset == 0 => say(format!("opt: {}: warning: {}\n", options.name, warning.message)),
        Some(warning) => say(report::diagnostic(&options.name, "warning", &warning, &source)),
        None => {}
    }
    let input = spans.map(|spans| Input { name: options.name, text: source, spans });
    stopwatch.lap("verifying");
    Ok((module, input))
}

/// Bitcode has no lines to quote, so only debug info can give a remark its place.
fn read_bitcode(
    flags: &Flags,
    options: ParseOptions,
    bytes: &[u8],
    stopwatch: &mut Stopwatch,
) -> Result<(Module, Option<Input>), Failure> {
    let line = |severity: &str, mistake: bitcode::Error| {
        format!("opt: {}: {severity}: {}\n", options.name, report::printable(&mistake.to_string()))
    };
    let refuse = |mistake| Failure::User(line("error", mistake));
    let unverified = bitcode::read_unverified(bytes, &options).map_err(refuse)?;
    stopwatch.lap("parsing");
    let (module, warning) = unverified.verify().map_err(refuse)?;
    if let Some(warning) = warning {
        say(line("warning", warning));
    }
    stopwatch.lap("verifying");
    let input = Input { name: options.name, text: Vec::new(), spans: SourceSpans::default() };
    Ok((module, flags.needs_remarks().then_some(input)))
}
