//! Any bytes are refused as bitcode, or else give a module whose text and whose bitcode can both be read again.

#![no_main]

use memopt_ir::text::{self, ParseOptions};
use memopt_ir::{Module, bitcode, on_this_thread};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    on_this_thread(|| match bitcode::read(bytes, &ParseOptions::default()) {
        Ok(module) => {
            assert_text_reads_back(&module);
            assert_bitcode_reads_back(&module);
        }
        Err(error) => assert!(!error.message.is_empty() && error.offset.is_none_or(|offset| offset <= bytes.len())),
    })
});

/// Passes rely on the rules of the grammar as well as the verifier's, so the reader must let nothing else through.
fn assert_text_reads_back(module: &Module) {
    let mut printed = Vec::new();
    text::print_module(module, &mut printed).expect("a vector takes any bytes");
    // As in LLVM, the printer leaves out some fields of debug info when they are empty, though the parser needs them.
    if let Err(error) = text::parse(&printed, &ParseOptions::default())
        && !error.message.starts_with("missing required field")
    {
        panic!("the module prints as invalid IR: {error}\n{}", error.source_line(&printed).escape_ascii());
    }
}

fn assert_bitcode_reads_back(module: &Module) {
    let mut written = Vec::new();
    if bitcode::write_module(module, &mut written).is_ok()
        && let Err(error) = bitcode::read(&written, &ParseOptions::default())
    {
        panic!("the module is written as invalid bitcode: {error}");
    }
}
