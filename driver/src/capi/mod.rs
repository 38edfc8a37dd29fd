//! The C API. `cbindgen` makes `capi/memopt.h` from this file, comments included.
//!
//! This file only crosses the boundary. [`job`] does the work, in safe Rust.

#![allow(unsafe_code, reason = "C hands over raw pointers, and each function states what it needs of them")]

mod job;

use std::ffi::{CStr, c_char};
use std::ptr;

use self::job::{MemoptOptions, MemoptResult};

/// How a call of `memopt_optimize` has ended.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemoptStatus {
    /// The result holds the optimized module.
    Ok = 0,
    /// The input is not a valid module.
    BadInput = 1,
    /// The pipeline or another option is wrong.
    BadOption = 2,
    /// memopt has a bug.
    InternalError = 3,
}

/// The form of the optimized module.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only C makes these")]
pub enum MemoptFormat {
    /// The form that the input has.
    AsInput = 0,
    /// LLVM 22's text.
    Text = 1,
    /// LLVM 22's bitcode.
    Bitcode = 2,
}

/// What a remark reports.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum MemoptRemarkKind {
    /// A transformation has fired.
    Passed = 0,
    /// An instruction was left alone.
    Missed = 1,
    /// Something else that a pass has found.
    Analysis = 2,
}

/// How often one transformation has fired. Later releases may add fields at the end.
#[repr(C)]
pub struct MemoptStatistic {
    /// The pass, such as "gvn".
    pub pass: *const c_char,
    /// What is counted, such as "loads forwarded from a store".
    pub what: *const c_char,
    /// How often.
    pub count: u64,
}

/// A pass's word on one instruction or function. Later releases may add fields at the end.
#[repr(C)]
pub struct MemoptRemark {
    /// What it reports.
    pub kind: MemoptRemarkKind,
    /// The pass.
    pub pass: *const c_char,
    /// A word for programs to match on, such as "FromStore".
    pub name: *const c_char,
    /// The symbol of the function.
    pub function: *const c_char,
    /// The remark in words.
    pub message: *const c_char,
    /// The source file, or "" if the debug information does not tell.
    pub file: *const c_char,
    /// The line in that file, or 0.
    pub line: u32,
    /// The column in that line, or 0.
    pub column: u32,
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn memopt_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// New options: the pipeline "default<O2>" on the calling thread, with no remarks.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_options_new() -> Box<MemoptOptions> {
    Box::default()
}

/// Frees options. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_options_free(options: Option<Box<MemoptOptions>>) {
    drop(options);
}

/// # Safety
///
/// `text` is null, or points to a string that ends with a zero.
unsafe fn copy_of(text: *const c_char) -> Option<String> {
    // SAFETY: the caller promises it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// Sets the pipeline, as `opt -passes` takes it. The string is copied, and NULL restores the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn memopt_options_set_passes(options: &mut MemoptOptions, passes: *const c_char) {
    options.passes = unsafe { copy_of(passes) };
}

/// Sets the alias chain, as `opt -aa-pipeline` takes it. The string is copied, and NULL restores the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn memopt_options_set_aa_pipeline(options: &mut MemoptOptions, chain: *const c_char) {
    options.alias_chain = unsafe { copy_of(chain) };
}

/// Sets the module's name, which errors show. The string is copied, and NULL restores "<input>".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn memopt_options_set_name(options: &mut MemoptOptions, name: *const c_char) {
    options.name = unsafe { copy_of(name) };
}

/// Sets the form of the output.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_options_set_format(options: &mut MemoptOptions, format: MemoptFormat) {
    options.format = format;
}

/// Sets the number of threads, where 0 means one for each core. The output never depends on it.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_options_set_threads(options: &mut MemoptOptions, threads: u32) {
    options.threads = threads as usize;
}

/// Says whether to keep remarks, which takes time.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_options_set_remarks(options: &mut MemoptOptions, wanted: bool) {
    options.wants_remarks = wanted;
}

/// Says whether a tool such as the leak sanitizer will watch the program's heap, so that every allocation must stay.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_options_set_heap_is_watched(options: &mut MemoptOptions, is_watched: bool) {
    options.is_heap_watched = is_watched;
}

/// Optimizes the `size` bytes of text or bitcode at `input`. `options` may be NULL.
///
/// It always returns a result, which owns all that the other functions hand out. Any number of threads may call it at
/// once, also with the same options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn memopt_optimize(
    input: *const c_char,
    size: usize,
    options: Option<&MemoptOptions>,
) -> Box<MemoptResult> {
    // SAFETY: the caller promises `size` bytes at any `input` but null.
    let input = (!input.is_null()).then(|| unsafe { std::slice::from_raw_parts(input.cast(), size) });
    Box::new(job::run(input, options.unwrap_or(&MemoptOptions::default())))
}

/// Frees a result. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_result_free(result: Option<Box<MemoptResult>>) {
    drop(result);
}

/// How the call has ended.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_result_status(result: &MemoptResult) -> MemoptStatus {
    result.status
}

/// What went wrong, or NULL. For bad text it starts with "NAME:LINE:COLUMN: ".
#[unsafe(no_mangle)]
pub extern "C" fn memopt_result_error(result: &MemoptResult) -> *const c_char {
    result.error.as_deref().map_or(ptr::null(), CStr::as_ptr)
}

/// The optimized module, which is empty after an error. A zero follows it, and `*size` does not count that.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_result_output(result: &MemoptResult, size: Option<&mut usize>) -> *const c_char {
    size.into_iter().for_each(|size| *size = result.output.len() - 1);
    result.output.as_ptr().cast()
}

/// The statistic with this index, from 0, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_result_statistic(result: &MemoptResult, index: usize) -> Option<&MemoptStatistic> {
    result.statistics.get(index)
}

/// The remark with this index, from 0, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn memopt_result_remark(result: &MemoptResult, index: usize) -> Option<&MemoptRemark> {
    result.remarks.get(index)
}
