#include "profile/link/unit_summary.h"

#include "profile/format/bytes/buffer.h"
#include "profile/format/native/native.h"

#include <string.h>

struct unit_writer {
  const struct profile *description;
  GHashTable *index_of; /* By function. */
  GString *head, *summaries, *bodies;
  uint32_t summary_count, body_count;
};

static void put_guess(GString *out, float guess) {
  buffer_uleb(out, guess < 0 ? 0 : 1 + (uint64_t)(guess * GUESS_STEPS + 0.5F));
}

/* NO_INDEX becomes 0. */
static void put_optional(GString *out, uint32_t index) {
  buffer_uleb(out, (uint32_t)(index + 1));
}

static void put_with_size(GString *out, const GString *part) {
  buffer_uleb(out, part->len);
  buffer_bytes(out, part->str, part->len);
}

static void put_aliases(GString *out, GHashTable *aliases) {
  g_autoptr(GPtrArray) names = sorted_names(aliases);
  buffer_uleb(out, names->len);
  FOR_EACH_POINTER (const char, name, names) {
    buffer_string(out, name);
    buffer_string(out, g_hash_table_lookup(aliases, name));
  }
}

static void put_use(GString *out, const struct profile_use *use) {
  buffer_u64(out, use->hash);
  buffer_string(out, use->path);
  buffer_string(out, use->full_path);
  buffer_uleb(out, use->arguments->len);
  FOR_EACH_POINTER (const char, argument, use->arguments)
    buffer_string(out, argument);
}

struct unit_writer *unit_writer_new(const struct profile *description,
                                    const struct profile_use *use, const GPtrArray *old_units,
                                    GHashTable *aliases) {
  struct unit_writer *writer = g_new(struct unit_writer, 1);
  *writer = (struct unit_writer){
      description, g_hash_table_new(NULL, NULL), buffer_new(), buffer_new(), buffer_new(), 0, 0};
  put_use(writer->head, use);
  buffer_uleb(writer->head, old_units->len);
  FOR_EACH_POINTER (const struct unit, old, old_units)
    buffer_u64(writer->head, old->id);
  put_aliases(writer->head, aliases);
  FOR_EACH_FUNCTION_OF (struct function, function, description) {
    g_hash_table_insert(writer->index_of, function,
                        GUINT_TO_POINTER(g_hash_table_size(writer->index_of)));
    for (uint32_t i = 0; i < function->shape->edge_count; i++)
      put_guess(writer->head, function->shape->edges[i].guess);
  }
  return writer;
}

static void put_function(GString *out, const struct unit_writer *writer,
                         const struct function *function) {
  buffer_uleb(out, GPOINTER_TO_UINT(g_hash_table_lookup(writer->index_of, function)));
}

static void put_traits(GString *out, const struct function_traits *traits) {
  buffer_u64(out, traits->signature);
  buffer_uleb(out, traits->stack_size);
  buffer_u32(out, traits->options);
  buffer_string(out, traits->copy_obstacle ? traits->copy_obstacle : "");
  buffer_string(out, traits->frame_obstacle ? traits->frame_obstacle : "");
  buffer_u8(out, traits->may_be_target | traits->warns_of_clobbering << 1);
}

uint32_t unit_writer_add_summary(struct unit_writer *writer, const struct inline_summary *summary) {
  g_autoptr(GString) out = buffer_new();
  put_function(out, writer, summary_function(summary, 0));
  put_traits(out, &summary->traits);
  buffer_uleb(out, summary->frames->len - 1);
  FOR_EACH_ELEMENT (const struct inline_frame, frame, summary->frames)
    if (frame->parent != NO_INDEX) {
      put_function(out, writer, frame->function);
      buffer_uleb(out, frame->parent);
      buffer_uleb(out, frame->callsite.offset);
    }
  buffer_uleb(out, summary->calls->len);
  FOR_EACH_ELEMENT (const struct summary_call, call, summary->calls) {
    const struct call_traits *traits = &call->traits;
    buffer_uleb(out, call->frame);
    buffer_uleb(out, call->probe);
    buffer_u64(out, traits->signature);
    buffer_uleb(out, traits->constant_arguments);
    buffer_u8(out,
              traits->is_indirect | traits->may_be_promoted << 1 | traits->may_be_dropped << 2);
  }
  buffer_uleb(out, summary->branches->len);
  FOR_EACH_ELEMENT (const struct branch_probe, branch, summary->branches) {
    buffer_uleb(out, branch->frame);
    buffer_uleb(out, branch->block);
  }
  put_with_size(writer->summaries, out);
  return writer->summary_count++;
}

static void put_graph(GString *out, const struct body *body) {
  buffer_uleb(out, body->blocks->len);
  FOR_EACH_ELEMENT (const struct body_block, block, body->blocks) {
    buffer_uleb(out, (uint64_t)block->size << 1 | block->leaks);
    buffer_uleb(out, block->edge_count);
    for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++) {
      const struct body_edge *edge = &g_array_index(body->edges, struct body_edge, i);
      buffer_uleb(out, edge->target);
      buffer_uleb(out, edge->kind);
      put_guess(out, edge->guess);
    }
  }
}

static void put_term(GString *out, const struct body_term *term) {
  uint64_t weight;
  memcpy(&weight, &term->weight, sizeof weight);
  buffer_uleb(out, term->frame);
  put_optional(out, term->edge);
  buffer_uleb(out, term->place);
  buffer_uleb(out, term->successor);
  /* The usual weights have only their highest bytes set. */
  buffer_uleb(out, GUINT64_SWAP_LE_BE(weight));
}

void unit_writer_add_body(struct unit_writer *writer, struct body_label label,
                          const struct body *body) {
  g_autoptr(GString) out = buffer_new();
  put_graph(out, body);
  buffer_uleb(out, body->calls->len);
  FOR_EACH_ELEMENT (const struct body_call, call, body->calls) {
    buffer_uleb(out, call->block);
    buffer_uleb(out, call->statement);
    put_optional(out, call->call);
    buffer_u8(out, call->is_repeated | call->is_promoted << 1);
  }
  buffer_uleb(out, body->branches->len);
  uint32_t term = 0;
  FOR_EACH_ELEMENT (const struct body_branch, branch, body->branches) {
    buffer_uleb(out, branch->block);
    buffer_u8(out, branch->is_repeated);
    buffer_uleb(out, branch->term_count);
    for (const uint32_t end = term + branch->term_count; term < end; term++)
      put_term(out, &g_array_index(body->terms, struct body_term, term));
  }
  buffer_uleb(writer->bodies, label.symbol);
  buffer_uleb(writer->bodies, label.summary);
  buffer_uleb(writer->bodies, label.role);
  put_with_size(writer->bodies, out);
  writer->body_count++;
}

GBytes *unit_writer_finish(struct unit_writer *writer) {
  g_autoptr(GString) attachment = writer->head;
  g_autoptr(GString) summaries = writer->summaries;
  g_autoptr(GString) bodies = writer->bodies;
  buffer_uleb(attachment, writer->summary_count);
  buffer_bytes(attachment, summaries->str, summaries->len);
  buffer_uleb(attachment, writer->body_count);
  buffer_bytes(attachment, bodies->str, bodies->len);
  g_autoptr(GBytes) native = native_encode_with(writer->description, attachment);
  g_hash_table_unref(writer->index_of);
  g_free(writer);

  GString *out = buffer_new();
  buffer_u8(out, UNIT_SUMMARY_VERSION);
  buffer_bytes(out, g_bytes_get_data(native, NULL), g_bytes_get_size(native));
  return g_string_free_to_bytes(out);
}
