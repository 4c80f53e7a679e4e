#include "profile/collect/samples/recording.h"

#include <string.h>

#define HEADER_EVENT "# event : name = "

/* The flags of "KEY: A|B, " or "KEY = A|B, ". */
static char **flags_after(const char *line, const char *key) {
  const char *at = strstr(line, key);
  at = at ? at + strlen(key) : "";
  at += strspn(at, " :=");
  g_autofree char *flags = g_strndup(at, strcspn(at, ", "));
  return g_strsplit(flags, "|", 0);
}

static bool has(char **flags, const char *flag) {
  return g_strv_contains((const char *const *)flags, flag);
}

static enum branch_filter filter_of(const char *line) {
  g_auto(GStrv) flags = flags_after(line, " branch_sample_type");
  if (has(flags, "CALL_STACK"))
    return FILTER_CALL_STACK;
  const bool omits_user = !has(flags, "USER") && (has(flags, "KERNEL") || has(flags, "HV"));
  return has(flags, "ANY") && !omits_user && !has(flags, "IN_TX") ? FILTER_ANY : FILTER_SOME;
}

/* A hybrid processor has an event once for each kind of core, as in cpu_atom/cycles/u. */
static void add_event_name(struct recording *recording, const char *name) {
  if (g_str_has_prefix(name, "cpu_") && strchr(name, '/'))
    name = strchr(name, '/') + 1;
  char stem[sizeof recording->first_event];
  g_strlcpy(stem, name, MIN(sizeof stem, strcspn(name, " ") + 1));
  for (char *end = stem + strlen(stem); end > stem && strchr(":,", end[-1]);)
    *--end = '\0';
  if (!*recording->first_event)
    memcpy(recording->first_event, stem, sizeof stem);
  else if (strcmp(recording->first_event, stem) != 0)
    memcpy(recording->other_event, stem, sizeof stem);
}

static void read_event(struct recording *recording, const char *line) {
  g_auto(GStrv) fields = flags_after(line, " sample_type");
  /* The dummy event only carries mappings and the like. */
  if (!*fields || g_str_has_prefix(line, "dummy"))
    return;
  add_event_name(recording, line);
  recording->is_hardware_trace |=
      g_regex_match_simple("^(intel_pt|intel_bts|cs_etm)/", line, G_REGEX_RAW, 0);
  const enum branch_filter filter = has(fields, "BRANCH_STACK") ? filter_of(line) : FILTER_UNSTATED;
  recording->filter = MAX(recording->filter, filter);
  recording->follows_frame_pointers |=
      has(fields, "CALLCHAIN") && !has(fields, "STACK_USER") && filter != FILTER_CALL_STACK;
}

void recording_read_line(struct recording *recording, const char *line) {
  if (g_str_has_prefix(line, "# cpuid : "))
    recording->is_amd = strstr(line, "AuthenticAMD") != NULL;
  else if (g_str_has_prefix(line, HEADER_EVENT))
    read_event(recording, line + strlen(HEADER_EVENT));
  else if (*line != '#')
    read_event(recording, line);
}
