//! The files that a compile writes besides its result: traces, optimization records, `-MJ` entries and saved IR.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::jobs::{Compile, OPTIMIZATION_RECORD, TIME_TRACE, side_file};
use crate::{Failure, cannot};

/// Adds the second and third steps to the reports that the first has written. `span` is when the second ran.
pub fn complete(compile: &Compile, before: &Path, after: Option<&Path>, span: [SystemTime; 2]) -> Result<(), Failure> {
    let is_yaml = compile.value("-opt-record-format").is_none_or(|format| format == "yaml");
    if let Some(record) = compile.value(OPTIMIZATION_RECORD).filter(|_| is_yaml).map(Path::new) {
        let parts = std::iter::once(before).chain(after).map(|ir| fs::read(side_file(ir, OPTIMIZATION_RECORD)));
        let append = |part: io::Result<Vec<u8>>| fs::File::options().append(true).open(record)?.write_all(&part?);
        parts.into_iter().try_for_each(append).map_err(cannot("write", record))?;
    }
    let Some(trace) = compile.value(TIME_TRACE).map(Path::new) else { return Ok(()) };
    merge_traces(trace, after.map(|ir| side_file(ir, TIME_TRACE)), span).map_err(cannot("write", trace))
}

/// Each trace counts microseconds from its own `beginningOfTime`. Its totals each have a thread of their own.
fn merge_traces(first: &Path, third: Option<PathBuf>, span: [SystemTime; 2]) -> io::Result<()> {
    let read = |path: &Path| Ok::<Value, io::Error>(serde_json::from_slice(&fs::read(path)?)?);
    let (mut trace, number) = (read(first)?, |value: &Value| value.as_i64().unwrap_or(0));
    let origin = number(&trace["beginningOfTime"]);
    let Value::Array(mut events) = trace["traceEvents"].take() else { return Err(io::ErrorKind::InvalidData.into()) };
    let process = events.first().map_or(0, |event| number(&event["pid"]));
    let [start, end] = span.map(|time| time.duration_since(UNIX_EPOCH).map_or(0, |it| it.as_micros() as i64));
    events.push(json!({ "pid": process, "tid": process, "ph": "X", "ts": start - origin, "dur": end - start, "name": "memopt" }));
    let later = third.as_deref().map(read).transpose()?.unwrap_or_default();
    let mut last_thread = events.iter().map(|event| number(&event["tid"])).max().unwrap_or(0);
    for mut event in later["traceEvents"].as_array().into_iter().flatten().filter(|event| event["ph"] != "M").cloned() {
        let is_total = event["name"].as_str().is_some_and(|name| name.starts_with("Total "));
        event["pid"] = process.into();
        if !is_total {
            event["ts"] = (number(&event["ts"]) + number(&later["beginningOfTime"]) - origin).into();
            event["tid"] = process.into();
        } else if let Some(total) = events.iter_mut().find(|total| total["name"] == event["name"]) {
            total["dur"] = (number(&total["dur"]) + number(&event["dur"])).into();
            continue;
        } else {
            last_thread += 1;
            event["tid"] = last_thread.into();
        }
        events.push(event);
    }
    trace["traceEvents"] = events.into();
    fs::write(first, trace.to_string())
}

/// Has clang's driver write the entries of `-MJ`, which it does not under `-###`.
pub fn write_database_entries(clang: &OsString, args: &[OsString]) -> Result<(), Failure> {
    const FLAG: &str = "-fdriver-only";
    let Some(place) = args.iter().rposition(|arg| arg.as_encoded_bytes().starts_with(b"-MJ")) else { return Ok(()) };
    let joined = args[place].to_str().map(|arg| &arg[3..]).filter(|path| !path.is_empty());
    let Some(path) = joined.map(Path::new).or(args.get(place + 1).map(Path::new)) else { return Ok(()) };
    let written = Command::new(clang).args(args).arg(FLAG).output().and_then(|_| fs::read_to_string(path));
    written.and_then(|text| fs::write(path, text.replace(&format!(", \"{FLAG}\""), ""))).map_err(cannot("write", path))
}

/// The path in `folder`, less its suffix, for this compile's IR. `NAME.source` says whose a name is, and a
/// second source called `util.c` takes `util.c.2`.
pub fn claim_name(compile: &Compile, folder: Option<PathBuf>) -> Result<Option<PathBuf>, Failure> {
    let Some(folder) = folder else { return Ok(None) };
    let claim = || {
        // One source may be compiled into several objects. Those that clang names itself differ in each run.
        let is_temporary = compile.output().ancestors().any(crate::is_scratch);
        let mut owner = format!("{}\n", std::path::absolute(compile.source())?.display());
        if !is_temporary {
            owner += &format!("{}\n", std::path::absolute(compile.output())?.display());
        }
        let is_same = |other: &str| other.starts_with(&owner) || owner.starts_with(other);
        fs::create_dir_all(&folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(owner.as_bytes())?;
        let first = folder.join(compile.source().file_name().unwrap_or_default());
        for number in 1.. {
            let name = if number == 1 { first.clone() } else { first.with_added_extension(number.to_string()) };
            let record = name.with_added_extension("source");
            match draft.persist_noclobber(&record) {
                Err(taken) if !is_same(&fs::read_to_string(&record)?) => draft = taken.file,
                _ => return Ok(Some(name)),
            }
        }
        Ok(None)
    };
    claim().map_err(cannot("write in", &folder))
}
