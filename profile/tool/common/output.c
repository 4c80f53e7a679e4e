#include "profile/tool/common/output.h"

#include "profile/format/bytes/file.h"
#include "profile/format/lines/by_line.h"
#include "profile/model/layout.h"
#include "profile/report/printing.h"
#include "profile/tool/common/command.h"

enum { OPTION_FORMAT = 0x1000, OPTION_AFDO_VERSION, OPTION_LINE_BASED };

static void parse_format(const struct argp_state *state, const char *value,
                         struct output_options *output) {
  enum { AFDO = FORMAT_EXTBINARY + 1 };
  static const char *const formats[] = {[FORMAT_NATIVE] = "native",
                                        [FORMAT_TEXT] = "text",
                                        [FORMAT_EXTBINARY] = "extbinary",
                                        [AFDO] = "afdo",
                                        NULL};
  const int choice = parse_choice(state, "--format", value, formats);
  output->is_afdo = choice == AFDO;
  output->format = output->is_afdo ? FORMAT_NATIVE : choice;
}

static void check_options(const struct argp_state *state, const struct output_options *output) {
  if (!output->path || !*output->path)
    argp_error(state, "no output file: give -o FILE, or -o - for standard output");
  if (output->afdo_version && !output->is_afdo)
    argp_error(state, "--afdo-version needs --format=afdo");
  if (output->is_line_based && !output->is_afdo && output->format == FORMAT_NATIVE)
    argp_error(state, "--line-based needs --format=text or --format=extbinary");
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
  struct output_options *output = state->input;
  switch (key) {
  case 'o':
    output->path = value;
    return 0;
  case OPTION_FORMAT:
    parse_format(state, value, output);
    return 0;
  case OPTION_AFDO_VERSION:
    output->afdo_version =
        parse_number(state, "--afdo-version", value, AFDO_VERSION_1, AFDO_VERSION_3);
    return 0;
  case OPTION_LINE_BASED:
    output->is_line_based = true;
    return 0;
  case ARGP_KEY_END:
    check_options(state, output);
    return 0;
  default:
    return ARGP_ERR_UNKNOWN;
  }
}

static const struct argp_option option_list[] = {
    {"output", 'o', "FILE", 0, "Write the profile to FILE; - is standard output", 0},
    {"format", OPTION_FORMAT, "FORMAT", 0,
     "native (the default), text, extbinary, or afdo for GCC's -fauto-profile", 0},
    {"afdo-version", OPTION_AFDO_VERSION, "N", 0,
     "1 for GCC 11, 2 (the default) for GCC 12 to 15, 3 for GCC 16", 0},
    {"line-based", OPTION_LINE_BASED, NULL, 0,
     "In text or extbinary, count by source line, for Clang's -fprofile-sample-use", 0},
    {0}};
static const struct argp parser = {.options = option_list, .parser = parse_option};
const struct argp_child output_options_children[] = {{.argp = &parser}, {0}};

static bool save_as_it_is(const struct profile *profile, const struct output_options *output,
                          GError **error) {
  if (output->format != FORMAT_EXTBINARY)
    return profile_write(profile, output->path, output->format, error);
  g_autoptr(GBytes) bytes = extbinary_encode(profile, output->extbinary);
  return file_save(output->path, bytes, error);
}

static void warn_of_losses(const struct line_output *lines) {
  if (lines->lineless)
    report_warning("%.3g%% of the counts are left out: they are of format version 1, which has no "
                   "source lines; match them onto today's build with 'merge --onto'",
                   100 * lines->lineless);
  if (!lines->displaced)
    return;
  g_autofree char *name = printable_name(lines->displaced_name, true);
  report_warning("%.3g%% of the counts are left out: a line-based profile has one record for a "
                 "name, so only the hottest of several statics or versions is kept, as for %s",
                 100 * (double)lines->displaced / ((double)lines->displaced + (double)lines->kept),
                 name);
}

static bool save_by_line(const struct profile *profile, const struct output_options *output,
                         GError **error) {
  const enum afdo_version version = output->afdo_version ? output->afdo_version : AFDO_VERSION_2;
  const enum line_reader reader = !output->is_afdo            ? READER_CLANG
                                  : version == AFDO_VERSION_1 ? READER_GCC_11
                                                              : READER_GCC;
  g_auto(line_output_t) lines = {0};
  if (!profile_by_line(profile, reader, &lines, error))
    return false;
  warn_of_losses(&lines);
  g_autoptr(profile_t) flat = output->is_flat && lines.profile->layout != LAYOUT_FLAT
                                  ? profile_flatten(lines.profile)
                                  : NULL;
  profile = flat ? flat : lines.profile;
  if (!output->is_afdo)
    return save_as_it_is(profile, output, error);
  g_autoptr(GBytes) bytes = afdo_encode(profile, version, lines.files, error);
  return bytes && file_save(output->path, bytes, error);
}

bool save_output(const struct profile *profile, const struct output_options *output,
                 GError **error) {
  const bool has_probes = profile->probe_based || profile->source != SOURCE_FOREIGN;
  return output->is_afdo || (output->is_line_based && has_probes)
             ? save_by_line(profile, output, error)
             : save_as_it_is(profile, output, error);
}

int write_output(const struct profile *profile, const struct output_options *output) {
  GError *error = NULL;
  return save_output(profile, output, &error) ? STATUS_DONE : report_error(error);
}
