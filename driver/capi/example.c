// Optimizes a small function, and prints it with what the passes did.
//
//   cc example.c $(pkg-config --cflags --libs memopt) -o example
//   ./example [PIPELINE [MODULE]]

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <memopt.h>

static const char MODULE[] = "define i32 @f(ptr %p) {\n"
                             "  store i32 7, ptr %p\n"
                             "  %v = load i32, ptr %p\n"
                             "  ret i32 %v\n"
                             "}\n";

int main(int argc, char **argv) {
  const char *module = argc > 2 ? argv[2] : MODULE;
  MemoptOptions *options = memopt_options_new();
  memopt_options_set_passes(options, argc > 1 ? argv[1] : "gvn,dse");
  memopt_options_set_name(options, "example.ll");
  memopt_options_set_remarks(options, true);
  MemoptResult *result = memopt_optimize(module, strlen(module), options);
  memopt_options_free(options);

  MemoptStatus status = memopt_result_status(result);
  if (status == MEMOPT_STATUS_OK) {
    size_t size;
    const char *output = memopt_result_output(result, &size);
    fwrite(output, 1, size, stdout);
  } else {
    fprintf(stderr, "error: %s\n", memopt_result_error(result));
  }

  const MemoptStatistic *statistic;
  for (size_t i = 0; (statistic = memopt_result_statistic(result, i)); i++)
    printf("; %" PRIu64 " %s - %s\n", statistic->count, statistic->pass, statistic->what);
  const MemoptRemark *remark;
  for (size_t i = 0; (remark = memopt_result_remark(result, i)); i++)
    printf("; %s in %s: %s\n", remark->pass, remark->function, remark->message);

  memopt_result_free(result);
  return status;
}
