#include "profile/collect/samples/translator.h"

enum { MAX_WAITING = 1 << 14 };

struct waiting_sample {
  struct trace_sample as_addresses, as_offsets;
  bool names_files;
};

static struct trace_sample translated_copy(struct mappings *mappings,
                                           const struct trace_sample *sample,
                                           enum frame_form form) {
  struct trace_sample copy = *sample;
  copy.frames = g_array_copy(sample->frames);
  copy.branches = g_array_copy(sample->branches);
  mappings_translate(mappings, &copy, form);
  return copy;
}

static void clear_waiting(void *data) {
  struct waiting_sample *waiting = data;
  g_array_unref(waiting->as_addresses.frames);
  g_array_unref(waiting->as_addresses.branches);
  g_array_unref(waiting->as_offsets.frames);
  g_array_unref(waiting->as_offsets.branches);
}

static void settle(struct translator *translator, enum frame_form form) {
  translator->form = form;
  if (!translator->waiting)
    return;
  FOR_EACH_ELEMENT (struct waiting_sample, waiting, translator->waiting)
    translator->take(form == FORM_OFFSETS ? &waiting->as_offsets : &waiting->as_addresses,
                     translator->data);
  g_clear_pointer(&translator->waiting, g_array_unref);
}

/* The return addresses that follow a call, and the leaf if it is where the branches end. */
static int64_t fitting_frames(const struct code *code, const struct trace_sample *sample) {
  const struct trace_frame *frames = (const void *)sample->frames->data;
  const struct binary_function *leaf = code_function_at(code, frames[0].address);
  int64_t count =
      leaf && sample->branches->len &&
      leaf == code_function_at(code, g_array_index(sample->branches, struct branch, 0).to);
  for (uint32_t i = 1; i < sample->frames->len; i++)
    count += code_call_before(code, frames[i].address) != NULL;
  return count;
}

static void settle_by_fit(struct translator *translator) {
  int64_t for_offsets = 0;
  bool matters = false;
  FOR_EACH_ELEMENT (const struct waiting_sample, waiting, translator->waiting) {
    for_offsets += fitting_frames(translator->code, &waiting->as_offsets) -
                   fitting_frames(translator->code, &waiting->as_addresses);
    matters |= waiting->names_files;
  }
  translator->has_guessed |= matters && !for_offsets;
  settle(translator, for_offsets > 0 ? FORM_OFFSETS : FORM_ADDRESSES);
}

static void hold(struct translator *translator, const struct trace_sample *sample) {
  if (!translator->waiting) {
    translator->waiting = g_array_new(false, false, sizeof(struct waiting_sample));
    g_array_set_clear_func(translator->waiting, clear_waiting);
  }
  struct waiting_sample waiting = {translated_copy(translator->mappings, sample, FORM_ADDRESSES),
                                   translated_copy(translator->mappings, sample, FORM_OFFSETS),
                                   false};
  const struct trace_frame *leaf = (const void *)waiting.as_offsets.frames->data;
  waiting.names_files = leaf->file && leaf->address != FOREIGN_ADDRESS;
  g_array_append_val(translator->waiting, waiting);
  if (translator->waiting->len == MAX_WAITING)
    settle_by_fit(translator);
}

void translator_add(struct translator *translator, struct trace_sample *sample) {
  enum frame_form form = sample->has_stack ? FORM_UNKNOWN : FORM_ADDRESSES;
  if (sample->has_stack && sample->frames->len && mappings_overlap_offsets(translator->mappings)) {
    form = mappings_frame_form(translator->mappings, sample);
    if (form != FORM_UNKNOWN)
      settle(translator, form);
    if ((form = translator->form) == FORM_UNKNOWN) {
      hold(translator, sample);
      return;
    }
  }
  mappings_translate(translator->mappings, sample, form);
  translator->take(sample, translator->data);
}

bool translator_finish(struct translator *translator) {
  if (translator->waiting)
    settle_by_fit(translator);
  return !translator->has_guessed;
}
