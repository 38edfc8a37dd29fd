/* The C API of memopt, an optimizer for LLVM 22 IR. No pointer may be NULL unless its function says so. */

#ifndef MEMOPT_H
#define MEMOPT_H

/* Made by cbindgen from src/capi. To renew it, run `BLESS=1 cargo test -p memopt --test capi`. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The form of the optimized module.
typedef enum {
  // The form that the input has.
  MEMOPT_FORMAT_AS_INPUT = 0,
  // LLVM 22's text.
  MEMOPT_FORMAT_TEXT = 1,
  // LLVM 22's bitcode.
  MEMOPT_FORMAT_BITCODE = 2,
} MemoptFormat;

// How a call of `memopt_optimize` has ended.
typedef enum {
  // The result holds the optimized module.
  MEMOPT_STATUS_OK = 0,
  // The input is not a valid module.
  MEMOPT_STATUS_BAD_INPUT = 1,
  // The pipeline or another option is wrong.
  MEMOPT_STATUS_BAD_OPTION = 2,
  // memopt has a bug.
  MEMOPT_STATUS_INTERNAL_ERROR = 3,
} MemoptStatus;

// What a remark reports.
typedef enum {
  // A transformation has fired.
  MEMOPT_REMARK_KIND_PASSED = 0,
  // An instruction was left alone.
  MEMOPT_REMARK_KIND_MISSED = 1,
  // Something else that a pass has found.
  MEMOPT_REMARK_KIND_ANALYSIS = 2,
} MemoptRemarkKind;

// What to do with a module. It is only read while it is used.
typedef struct MemoptOptions MemoptOptions;

// An optimized module with its statistics and remarks, or an error.
typedef struct MemoptResult MemoptResult;

// How often one transformation has fired. Later releases may add fields at the end.
typedef struct {
  // The pass, such as "gvn".
  const char *pass;
  // What is counted, such as "loads forwarded from a store".
  const char *what;
  // How often.
  uint64_t count;
} MemoptStatistic;

// A pass's word on one instruction or function. Later releases may add fields at the end.
typedef struct {
  // What it reports.
  MemoptRemarkKind kind;
  // The pass.
  const char *pass;
  // A word for programs to match on, such as "FromStore".
  const char *name;
  // The symbol of the function.
  const char *function;
  // The remark in words.
  const char *message;
  // The source file, or "" if the debug information does not tell.
  const char *file;
  // The line in that file, or 0.
  uint32_t line;
  // The column in that line, or 0.
  uint32_t column;
} MemoptRemark;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *memopt_version(void);

// New options: the pipeline "default<O2>" on the calling thread, with no remarks.
MemoptOptions *memopt_options_new(void);

// Frees options. NULL is allowed.
void memopt_options_free(MemoptOptions *options);

// Sets the pipeline, as `opt -passes` takes it. The string is copied, and NULL restores the default.
void memopt_options_set_passes(MemoptOptions *options, const char *passes);

// Sets the alias chain, as `opt -aa-pipeline` takes it. The string is copied, and NULL restores the default.
void memopt_options_set_aa_pipeline(MemoptOptions *options, const char *chain);

// Sets the module's name, which errors show. The string is copied, and NULL restores "<input>".
void memopt_options_set_name(MemoptOptions *options, const char *name);

// Sets the form of the output.
void memopt_options_set_format(MemoptOptions *options, MemoptFormat format);

// Sets the number of threads, where 0 means one for each core. The output never depends on it.
void memopt_options_set_threads(MemoptOptions *options, uint32_t threads);

// Says whether to keep remarks, which takes time.
void memopt_options_set_remarks(MemoptOptions *options, bool wanted);

// Says whether a tool such as the leak sanitizer will watch the program's heap, so that every allocation must stay.
void memopt_options_set_heap_is_watched(MemoptOptions *options, bool is_watched);

// Optimizes the `size` bytes of text or bitcode at `input`. `options` may be NULL.
//
// It always returns a result, which owns all that the other functions hand out. Any number of threads may call it at
// once, also with the same options.
MemoptResult *memopt_optimize(const char *input, size_t size, const MemoptOptions *options);

// Frees a result. NULL is allowed.
void memopt_result_free(MemoptResult *result);

// How the call has ended.
MemoptStatus memopt_result_status(const MemoptResult *result);

// What went wrong, or NULL. For bad text it starts with "NAME:LINE:COLUMN: ".
const char *memopt_result_error(const MemoptResult *result);

// The optimized module, which is empty after an error. A zero follows it, and `*size` does not count that.
const char *memopt_result_output(const MemoptResult *result, size_t *size);

// The statistic with this index, from 0, or NULL past the last.
const MemoptStatistic *memopt_result_statistic(const MemoptResult *result, size_t index);

// The remark with this index, from 0, or NULL past the last.
const MemoptRemark *memopt_result_remark(const MemoptResult *result, size_t index);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MEMOPT_H */
