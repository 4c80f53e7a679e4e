/* profgen-lite merge: add up, reshape and convert profiles. */
#include "profile/tool/merge/parts.h"

#include "profile/format/bytes/file.h"
#include "profile/model/fold.h"
#include "profile/model/layout.h"
#include "profile/model/words.h"
#include "profile/report/printing.h"
#include "profile/tool/common/command.h"
#include "profile/tool/common/output.h"
#include "profile/tool/common/progress.h"

#include <inttypes.h>
#include <string.h>

enum {
  OPTION_WEIGHTED_INPUT = 0x100,
  OPTION_LAYOUT,
  OPTION_MERGED_BASE,
  OPTION_ONTO,
  OPTION_FOLD_COLD,
  OPTION_PROBE_ORDER,
  OPTION_USE_MD5,
  OPTION_COMPRESS,
};

struct options {
  struct output_options output;
  GArray *inputs;
  const char *onto;
  bool has_layout, merged_base, folds_cold;
  enum profile_layout layout;
  uint64_t cold_threshold; /* 0 to go by the summary. */
  enum probe_order probe_order;
};

static const struct argp_option option_list[] = {
    {"weighted-input", OPTION_WEIGHTED_INPUT, "N,FILE", 0, "Count FILE, or a folder, N times", 0},
    {"layout", OPTION_LAYOUT, "LAYOUT", 0, "Reshape to cs, nested or flat", 0},
    {"merged-base", OPTION_MERGED_BASE, NULL, 0,
     "With --layout=nested, count each inlinee in its function's own record too", 0},
    {"onto", OPTION_ONTO, "FILE", 0,
     "Match the inputs onto the version of the code that the profile FILE describes", 0},
    {"fold-cold-contexts", OPTION_FOLD_COLD, "N", OPTION_ARG_OPTIONAL,
     "Fold cold contexts, or those that total less than N, into their functions", 0},
    {"trim-cold-contexts", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0},
    {"probe-order", OPTION_PROBE_ORDER, "ORDER", 0,
     "Of inputs that do not state it: blocks-first (old) or interleaved (new)", 0},
    {"use-md5", OPTION_USE_MD5, NULL, 0, "In extbinary, write hashes instead of names", 0},
    {"compress", OPTION_COMPRESS, NULL, 0, "In extbinary, compress the sections", 0},
    {0}};

static const char description[] =
    "Add up, reshape and convert profiles, or folders of them.\v"
    "Different versions of a function stay side by side unless --onto is given.  The fragments "
    "that the plugin's rebase=DIR writes are joined into one profile.\n\n"
    "Examples:\n"
    "  profgen-lite merge -o all.prof fleet/\n"
    "  profgen-lite merge -o all.prof --weighted-input 3,today.prof old.prof\n"
    "  profgen-lite merge -o all.prof --onto v2.prof v1.prof v2.prof\n"
    "  profgen-lite merge -o - --format=text --layout=flat app.prof\n"
    "  profgen-lite merge -o app.afdo --format=afdo app.prof";

static struct input parse_weighted_input(const struct argp_state *state, const char *value) {
  const size_t length = strcspn(value, ",");
  if (!value[length] || !value[length + 1])
    argp_error(state, "--weighted-input takes N,FILE, not '%s'", value);
  g_autofree char *weight = g_strndup(value, length);
  return (struct input){value + length + 1,
                        parse_number(state, "--weighted-input", weight, 1, UINT64_MAX)};
}

static void check_options(const struct argp_state *state, const struct options *options) {
  if (!options->inputs->len)
    argp_error(state, "give at least one profile to merge");
  if (options->merged_base && options->layout != LAYOUT_NESTED)
    argp_error(state, "--merged-base needs --layout=nested");
  if ((options->output.extbinary.use_md5 || options->output.extbinary.compress) &&
      options->output.format != FORMAT_EXTBINARY)
    argp_error(state, "--use-md5 and --compress need --format=extbinary");
  if ((options->output.is_afdo || options->output.is_line_based) && options->has_layout &&
      (options->layout == LAYOUT_CS || options->merged_base))
    argp_error(state, "--format=afdo and --line-based go with neither --layout=cs nor "
                      "--merged-base");
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct options *options = state->input;
  switch (key) {
  case ARGP_KEY_INIT:
    state->child_inputs[0] = &options->output;
    return 0;
  case ARGP_KEY_ARG:
  case OPTION_WEIGHTED_INPUT: {
    const struct input input =
        key == ARGP_KEY_ARG ? (struct input){value, 1} : parse_weighted_input(state, value);
    g_array_append_val(options->inputs, input);
    return 0;
  }
  case OPTION_LAYOUT:
    options->has_layout = true;
    options->layout = parse_choice(state, "--layout", value, layout_words);
    options->output.is_flat = options->layout == LAYOUT_FLAT;
    return 0;
  case OPTION_MERGED_BASE:
    options->merged_base = true;
    return 0;
  case OPTION_ONTO:
    options->onto = value;
    return 0;
  case OPTION_FOLD_COLD:
    options->folds_cold = true;
    if (value)
      options->cold_threshold = parse_number(state, "--fold-cold-contexts", value, 1, UINT64_MAX);
    return 0;
  case OPTION_PROBE_ORDER:
    options->probe_order = parse_probe_order(state, value);
    return 0;
  case OPTION_USE_MD5:
    options->output.extbinary.use_md5 = true;
    return 0;
  case OPTION_COMPRESS:
    options->output.extbinary.compress = true;
    return 0;
  case ARGP_KEY_END:
    check_options(state, options);
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

static bool add_file(const struct input *file, GStringChunk *names, struct sum *sum,
                     struct fragment_set *fragments, GError **error) {
  g_autoptr(GBytes) bytes = file_load(file->path, error);
  if (!bytes)
    return false;
  struct fragment_label label;
  bool is_added = fragment_read_label(bytes, file->path, names, &label, error);
  if (is_added && label.origin_name) {
    is_added = fragment_set_add(fragments, file->path, bytes, file->weight, &label, error);
  } else if (is_added) {
    struct profile *profile = profile_decode_bytes(bytes, file->path, names, error);
    g_clear_pointer(&bytes, g_bytes_unref);
    is_added = profile && sum_add(sum, profile, file->weight, file->path, error);
  }
  fragment_label_clear(&label);
  return is_added;
}

static bool add_files(const GArray *files, GStringChunk *names, struct sum *sum, GError **error) {
  struct fragment_set *fragments = fragment_set_new();
  struct progress progress = progress_start("Merging", files->len);
  bool is_added = true;
  for (unsigned i = 0; i < files->len && is_added; i++) {
    is_added = add_file(&g_array_index(files, struct input, i), names, sum, fragments, error);
    progress_advance(&progress, 1);
  }
  progress_clear(&progress);
  is_added = is_added && fragment_set_finish(fragments, names, sum, error);
  fragment_set_free(fragments);
  return is_added;
}

static void find_misfit(struct context *context, void *data) {
  const char **misfit = data;
  if (!*misfit && !context_fits_shape(context))
    *misfit = context->function->name;
}

/* An edited input may leave out a shape, and so get counts past it by its reader. */
static bool check_probes(const struct profile *profile, GError **error) {
  const char *misfit = NULL;
  profile_walk(profile, find_misfit, &misfit);
  g_autofree char *name = misfit ? printable_name(misfit, true) : NULL;
  return !misfit ||
         fail(error, "%s has counts in one input for probes that its shape in another lacks", name);
}

static struct profile *add_up(const struct options *options, GStringChunk *names, GError **error) {
  g_autoptr(GArray) files = expand_inputs(options->inputs, options->output.path, names, error);
  struct sum sum = {.mixes_layouts = options->has_layout || options->onto,
                    .keeps_builds_apart = options->onto,
                    .assumed_order = options->probe_order};
  const bool is_added = files && add_files(files, names, &sum, error);
  g_autoptr(GPtrArray) piles = sum_take_piles(&sum);
  if (!is_added)
    return NULL;
  g_autoptr(profile_t) total =
      options->onto ? match_onto(piles, options->onto, error) : sum_of_piles(piles);
  return total && (!sum.lacks_a_shape || check_probes(total, error)) ? g_steal_pointer(&total)
                                                                     : NULL;
}

static void change_layout(struct profile **profile, enum profile_layout layout, bool merged_base) {
  /* As in LLVM, flattening what is flat already still estimates its heads. */
  if ((*profile)->layout == layout && layout != LAYOUT_FLAT && !merged_base)
    return;
  g_autoptr(profile_t) old = *profile;
  *profile = profile_reshape(old, layout, merged_base);
}

static void reshape(struct profile **profile, const struct options *options) {
  const enum profile_layout layout = options->has_layout ? options->layout : (*profile)->layout;
  profile_unite_frames(*profile);
  if (options->folds_cold && (*profile)->layout != LAYOUT_FLAT) {
    change_layout(profile, LAYOUT_CS, false);
    if (options->cold_threshold)
      profile_fold_contexts_below(*profile, options->cold_threshold);
    else
      profile_fold_cold_contexts(*profile);
  }
  if (options->has_layout || (*profile)->layout != layout)
    change_layout(profile, layout, options->merged_base);
}

struct extremes {
  bool has_record;
  const char *saturated; /* The name of a function with a count at the limit. */
};

static void find_extremes(struct context *context, void *data) {
  struct extremes *extremes = data;
  uint64_t most = MAX(context->head, context->total);
  FOR_EACH_ELEMENT (const struct location_count, line, context->counts)
    most = MAX(most, line->count);
  FOR_EACH_ELEMENT (const struct call_target, target, context->targets)
    most = MAX(most, target->count);
  extremes->has_record |= context->has_record;
  if (most == UINT64_MAX && !extremes->saturated)
    extremes->saturated = context->function->name;
}

static bool write_result(const struct profile *profile, const struct options *options,
                         GError **error) {
  struct extremes extremes = {0};
  profile_walk(profile, find_extremes, &extremes);
  if (!extremes.has_record)
    return fail(error, "no usable samples: the inputs describe code that never ran");
  if (extremes.saturated) {
    g_autofree char *name = printable_name(extremes.saturated, true);
    report_warning("counter overflow: counts in %s, and perhaps elsewhere, saturate at %" PRIu64,
                   name, UINT64_MAX);
  }
  return save_output(profile, &options->output, error);
}

static bool merge(const struct options *options, GError **error) {
  g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
  g_autoptr(profile_t) profile =
      check_output(options->output.path, options->inputs, options->onto, error)
          ? add_up(options, names, error)
          : NULL;
  if (!profile)
    return false;
  reshape(&profile, options);
  return write_result(profile, options, error);
}

int merge_main(int argc, char **argv) {
  const struct argp parser = {.options = option_list,
                              .parser = parse_option,
                              .args_doc = "INPUT...",
                              .doc = description,
                              .children = output_options_children};
  g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(struct input));
  struct options options = {.inputs = inputs};
  if (argp_parse(&parser, argc, argv, 0, NULL, &options) != 0)
    return STATUS_BAD_USAGE;
  GError *error = NULL;
  return merge(&options, &error) ? STATUS_DONE : report_error(error);
}
