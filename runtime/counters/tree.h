/* The calling-context tree.  Instrumented code does this, with SLOT for __csspgo_thread.slot:

     caller:    SLOT = record_slot(node, site);
                call();
                if (*node->owner != thread pointer) node = tree_resume(node);
     callee:    node = *SLOT;
                if (node->key != KEY || --node->fuel < 0) node = tree_enter(SLOT, &unit, function);
     indirect:  link = *record_slot(node, site);
                if (link->key != address) link = tree_link(record_slot(node, site), address);
                record_words(link)[0]++, SLOT = record_slot(link, 0);

   A context that has no node is counted in its function's base node, a child of the thread's root.
   The calls at which a base node runs out of fuel are samples, by which it can earn one (budget.h).

   There is no shadow stack, so exceptions, longjmp and tail calls need no care.  There is no lock
   either: a signal handler that interrupts these functions may at worst make a second node for a
   context, and readers add the two.  SPDX-License-Identifier: MIT */
#ifndef CSSPGO_RUNTIME_COUNTERS_TREE_H
#define CSSPGO_RUNTIME_COUNTERS_TREE_H

#include "runtime/counters/raw_format.h"

#pragma GCC visibility push(hidden)

struct raw_record *tree_enter(struct raw_record **slot, const struct raw_unit *unit,
                              uint32_t function);

/* Links by a hash of their slot and address, or NULL. */
#define LINK_BITS 13
#define LINK_MULTIPLIER 0x61c88647
extern struct raw_record *recent_links[1 << LINK_BITS];

struct raw_record *tree_link(struct raw_record **slot, uint64_t address);

/* A call has returned in a forked child, or on another thread.  The caller goes on in the node that
   has NODE's context there. */
struct raw_record *tree_resume(struct raw_record *node);

#pragma GCC visibility pop

#endif
