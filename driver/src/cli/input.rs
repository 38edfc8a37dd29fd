//! Reads the input, as text, bitcode or three-address code.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memopt_ir::text::{self, ParseOptions, SourceSpans};
use memopt_ir::{Module, bitcode};

use super::flags::Flags;
use super::report::{self, Stopwatch, say};
use super::{Failure, error};
use crate::places::Input;

/// The bytes of the input.
pub(super) enum Source {
    Read(Vec<u8>),
    Mapped(memmap2::Mmap),
}

impl std::ops::Deref for Source {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// The input's name and its bytes.
pub(super) fn read(path: &Path) -> Result<(String, Source), Failure> {
    let (name, result) = match path.to_str() {
        Some("-") => ("<stdin>".to_owned(), read_all(io::stdin())),
        _ => (path.display().to_string(), File::open(path).and_then(map_or_read)),
    };
    let source = result.map_err(|cause| error(format!("cannot read '{name}': {cause}")))?;
    Ok((name, source))
}

fn read_all(mut from: impl Read) -> io::Result<Source> {
    let mut bytes = Vec::new();
    from.read_to_end(&mut bytes).map(|_| Source::Read(bytes))
}

#[allow(unsafe_code, reason = "mapping spares a copy, and the fresh pages that it would take")]
fn map_or_read(file: File) -> io::Result<Source> {
    /// A smaller file is quicker to read. A pipe or a device has no length, and cannot be mapped.
    const MIN_MAPPED_BYTES: u64 = 1 << 20;
    if file.metadata()?.len() < MIN_MAPPED_BYTES {
        return read_all(file);
    }
    // SAFETY: no other process changes the input while it is parsed, as `docs/opt.md` demands. The map is dropped before
    // anything is written, and an output replaces its file by a rename.
    unsafe { memmap2::Mmap::map(&file) }.map(Source::Mapped)
}

/// Takes the source, so that its memory is free for the passes unless remarks are to quote it.
pub(super) fn parse(
    flags: &Flags,
    name: String,
    source: Source,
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
        return Ok((module, spans.map(|spans| Input { name: options.name, text: source.to_vec(), spans })));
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
    let input = spans.map(|spans| Input { name: options.name, text: source.to_vec(), spans });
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
