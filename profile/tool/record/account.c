#include "profile/tool/record/account.h"

#include "profile/tool/common/command.h"
#include "runtime/counters/raw_format.h"

#include <errno.h>
#include <inttypes.h>

/* Starting up takes more counts in a larger program. */
enum { FEW_COUNTS = 10000, FEW_COUNTS_PER_PROBE = 1 };

static char *describe_process(const struct raw_origin *origin, uint32_t id) {
  g_autofree char *program = g_strescape(origin->program, NULL);
  return id ? g_strdup_printf("process %" PRIu32 " (%s)", id, program)
            : g_strdup_printf("a child of process %" PRIu32 " (%s)", origin->process, program);
}

static const char *describe_cause(uint32_t cause) {
  switch (cause) {
  case RAW_CONFINED:
    return "it used up the room that was set aside before its seccomp filter";
  case ENOMEM:
    return "it is out of memory or address space";
  default:
    return g_strerror((int)cause);
  }
}

static void report_loss(const struct raw_origin *origin) {
  if (origin->loser_count) {
    g_autofree char *who = describe_process(origin, origin->loser);
    g_autofree char *others = g_strdup_printf(" and %" PRIu32 " more", origin->loser_count - 1);
    report_warning("%s%s lost counts: %s", who, origin->loser_count > 1 ? others : "",
                   describe_cause(origin->cause));
  }
  if (origin->caller_count) {
    g_autofree char *who = describe_process(origin, origin->caller);
    report_warning("%s was stopped while the runtime made a system call, perhaps by a seccomp "
                   "filter that was installed without libc's prctl",
                   who);
  }
}

void report_losses(const struct counter_account *account, bool keeps_cold_contexts) {
  for (unsigned i = 0; i < MIN(account->losses->len, MAX_NAMED_PROCESSES); i++)
    report_loss(&g_array_index(account->losses, struct raw_origin, i));
  if (account->incomplete)
    report_warning("%" PRIu64 " of %" PRIu64 " raw files could not grow, so code that ran may look "
                   "cold",
                   account->incomplete, account->files);
  if (account->over_budget)
    report_warning("%" PRIu64 " of %" PRIu64 " processes used up their memory for contexts, and "
                   "counted the rest without one; CSSPGO_MEMORY_MB allows more",
                   account->over_budget, account->files);
  else if (account->folded && keeps_cold_contexts)
    report_warning("%" PRIu64 " of %" PRIu64 " processes had too many contexts to keep the cold "
                   "ones; CSSPGO_MEMORY_MB allows more",
                   account->folded, account->files);
}

void report_how_much_ran(const struct counter_account *account) {
  fprintf(stderr,
          "profgen-lite: %" PRIu64 " of %" PRIu64 " functions ran in %" PRIu64
          " process%s, with %" PRIu64 " counts on %" PRIu64 " of %" PRIu64 " blocks and calls\n",
          account->functions_run, account->functions, account->processes,
          account->processes == 1 ? "" : "es", account->total_count, account->probes_run,
          account->probes);
  if (2 * account->probes_run < account->probes &&
      account->total_count < FEW_COUNTS + FEW_COUNTS_PER_PROBE * account->probes)
    report_warning("next to nothing ran, so this profile will have the program compiled as cold; "
                   "check the command's arguments and its input");
}
