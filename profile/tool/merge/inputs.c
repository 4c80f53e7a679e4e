/* Which files a merge reads, and that its output destroys none of them. */
#include "profile/tool/merge/parts.h"

#include "profile/format/bytes/file.h"
#include "profile/tool/common/command.h"

#include <string.h>

/* The output, if it lies in a folder of inputs, holds the last run's sum of that folder. */
static bool is_last_output(const struct input *input, const char *path, const char *output) {
  return strcmp(path, input->path) != 0 && file_is_same(output, path);
}

GArray *expand_inputs(const GArray *inputs, const char *output, GStringChunk *names,
                      GError **error) {
  g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct input));
  const char *left_out = NULL;
  bool is_update = false;
  FOR_EACH_ELEMENT (const struct input, input, inputs) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!expand_input(input->path, paths, error))
      return NULL;
    is_update |= file_is_same(output, input->path);
    FOR_EACH_POINTER (const char, path, paths) {
      const struct input file = {g_string_chunk_insert(names, path), input->weight};
      if (is_last_output(input, path, output))
        left_out = file.path;
      else
        g_array_append_val(files, file);
    }
  }
  if (!files->len) {
    fail(error, "%s: the folder has no other file than this output", left_out);
    return NULL;
  }
  if (left_out && !is_update)
    report_warning("%s is the output, so what it held is left out; to add that, name it as an "
                   "input too",
                   left_out);
  return g_steal_pointer(&files);
}

/* An input may be updated in place, since its counts live on in the sum.  Those of --onto would
   not, and an input that is added to as a stream would be no profile any more. */
bool check_output(const char *output, const GArray *inputs, const char *onto, GError **error) {
  FOR_EACH_ELEMENT (const struct input, input, inputs)
    if (file_is_same(output, input->path))
      return file_check_output(
          output, file_is_replaced(output) ? NULL : (const char *[]){input->path, NULL}, error);
  return file_check_output(output, (const char *[]){onto, NULL}, error);
}
