//! A compiler for a small structured language, with structs, functions and loops.
//!
//! ```sh
//! cargo run --example structured driver/examples/structured/orbit.txt | lli
//! ```
//!
//! It prints the optimized module. A second argument replaces the pipeline `default<O2>`.

mod compile;
mod tokens;

use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().collect();
    let Some(path) = args.get(1) else {
        eprintln!("usage: structured PROGRAM [PIPELINE]");
        return ExitCode::FAILURE;
    };
    match run(path, args.get(2).map_or("default<O2>", String::as_str)) {
        Ok(text) => print!("{text}"),
        Err(error) => {
            eprintln!("{path}:{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn run(path: &str, pipeline: &str) -> Result<String, Box<dyn std::error::Error>> {
    let source = std::fs::read_to_string(path)?;
    let mut module = compile::program(&source)
        .map_err(|error| memopt::ParseError::at(source.as_bytes(), error.offset, error.message))?;
    memopt::optimize(&mut module, pipeline)?;
    Ok(memopt::print(&module))
}
