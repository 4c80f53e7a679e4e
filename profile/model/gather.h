/* Adding very many records or trees into a few contexts.  Keeping a long array of call targets or
   children sorted after each addition would take quadratic time, so additions to those wait. */
#ifndef CSSPGO_MODEL_GATHER_H
#define CSSPGO_MODEL_GATHER_H

#include "profile/model/context.h"

/* A blank one is all zeros.  The contexts that it adds to must live until gather_finish, and until
   then may lack some of their targets and children. */
struct gatherer {
  GHashTable *targets;  /* From a context to the struct call_target that wait for it. */
  GHashTable *children; /* The set of the contexts that wait to join their parents. */
};

/* As context_add_record with weight 1, context_child and context_absorb.  Nothing may have been
   gathered into the tree FROM. */
void gather_record(struct gatherer *gatherer, struct context *into, const struct context *from);
struct context *gather_child(struct gatherer *gatherer, struct context *parent,
                             struct location callsite, struct function *callee);
void gather_tree(struct gatherer *gatherer, struct context *into, struct context *from);

/* Make the additions that wait.  GATHERER is blank again. */
void gather_finish(struct gatherer *gatherer);

#endif
