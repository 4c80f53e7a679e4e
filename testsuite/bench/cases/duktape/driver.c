/* Runs a script's main(seed, rounds) and prints what it returns. */
#include "duktape.h"
#include "workload.h"

int main(int argc, char **argv) {
  expect_arguments(argc, 3, "SCRIPT SEED ROUNDS");
  duk_context *context = duk_create_heap_default();
  char *script = read_file(argv[1]);
  int failed = duk_peval_string(context, script);
  if (!failed) {
    duk_get_global_string(context, "main");
    duk_push_int(context, atoi(argv[2]));
    duk_push_int(context, atoi(argv[3]));
    failed = duk_pcall(context, 2);
  }
  fprintf(failed ? stderr : stdout, "%s\n", duk_safe_to_string(context, -1));
  duk_destroy_heap(context);
  free(script);
  return failed;
}
