#include "profile/collect/samples/processes.h"

static uint64_t end_of(const struct region *region) {
  return count_add(region->start, region->size);
}

static uint32_t count_ended(const GArray *regions, uint64_t address) {
  const uint32_t count = count_before(regions, count_add(address, 1));
  return count - (count && end_of(&g_array_index(regions, struct region, count - 1)) > address);
}

const struct region *region_from(const GArray *regions, uint64_t address) {
  const uint32_t index = count_ended(regions, address);
  return index < regions->len ? &g_array_index(regions, struct region, index) : NULL;
}

const struct region *region_at(const GArray *regions, uint64_t address) {
  const uint32_t count = count_before(regions, count_add(address, 1));
  const struct region *region = count ? &g_array_index(regions, struct region, count - 1) : NULL;
  return region && address - region->start < region->size ? region : NULL;
}

/* mprotect reports only the pages that it changed, and the rest of their mapping stays. */
void regions_insert(GArray *regions, const struct region *region) {
  const uint64_t end = end_of(region);
  if (end == region->start)
    return;
  const uint32_t first = count_ended(regions, region->start), last = count_before(regions, end);
  struct region pieces[3];
  uint32_t count = 0;
  if (first < last && g_array_index(regions, struct region, first).start < region->start) {
    pieces[count] = g_array_index(regions, struct region, first);
    pieces[count].size = region->start - pieces[count].start;
    count++;
  }
  pieces[count++] = *region;
  if (first < last && end_of(&g_array_index(regions, struct region, last - 1)) > end) {
    struct region *rest = &pieces[count++];
    *rest = g_array_index(regions, struct region, last - 1);
    const uint64_t cut = end - rest->start;
    rest->start += cut;
    rest->address += cut;
    rest->offset += cut;
    rest->size -= cut;
  }
  if (first < last)
    g_array_remove_range(regions, first, last - first);
  g_array_insert_vals(regions, first, pieces, count);
}

static void clear_process(void *process) {
  g_array_unref(((struct process *)process)->regions);
}

static void release_process(void *process) {
  g_rc_box_release_full(process, clear_process);
}

GHashTable *processes_new(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, release_process);
}

const struct process *processes_find(GHashTable *processes, uint32_t id) {
  return g_hash_table_lookup(processes, GUINT_TO_POINTER(id));
}

static struct process *start_process(GHashTable *processes, uint32_t id,
                                     const struct process *parent) {
  struct process *process = g_rc_box_new(struct process);
  *process = (struct process){parent ? g_array_copy(parent->regions)
                                     : g_array_new(false, false, sizeof(struct region)),
                              parent && parent->is_complete, 1};
  g_hash_table_insert(processes, GUINT_TO_POINTER(id), process);
  return process;
}

/* Unless asked for the process, `perf script` names a sample's thread. */
struct process *processes_get(GHashTable *processes, uint32_t process, uint32_t thread) {
  struct process *found = g_hash_table_lookup(processes, GUINT_TO_POINTER(process));
  if (!found)
    found = start_process(processes, process, NULL);
  if (processes_find(processes, thread) != found) {
    g_hash_table_insert(processes, GUINT_TO_POINTER(thread), g_rc_box_acquire(found));
    found->threads++;
  }
  return found;
}

/* The first thread may end before the others. */
static void end_thread(GHashTable *processes, const struct trace_task *task) {
  struct process *process = g_hash_table_lookup(processes, GUINT_TO_POINTER(task->process));
  if (!process || processes_find(processes, task->thread) != process)
    return;
  if (task->thread != task->process)
    g_hash_table_remove(processes, GUINT_TO_POINTER(task->thread));
  if (--process->threads == 0)
    g_hash_table_remove(processes, GUINT_TO_POINTER(task->process));
}

void processes_change_task(GHashTable *processes, const struct trace_task *task) {
  if (task->process == NO_PROCESS || task->thread == NO_PROCESS)
    return;
  if (task->change == TASK_EXEC)
    start_process(processes, task->process, NULL)->is_complete = true;
  else if (task->change == TASK_EXIT)
    end_thread(processes, task);
  else if (task->parent == task->process)
    processes_get(processes, task->process, task->thread);
  else
    start_process(processes, task->process, processes_find(processes, task->parent));
}
