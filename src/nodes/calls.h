/*
 * calls.h
 *		The window functions that GroupSort and GroupSkip compute as they emit rows.
 */
#ifndef TOPN_CALLS_H
#define TOPN_CALLS_H

#include "sort/sorter.h"
#include "nodes/node.h"

typedef struct Calls Calls;

/* Begins a node that may have calls.  Like WindowAgg, it checks that the user may execute them. */
extern void calls_begin_node(CustomScanState *css, EState *estate, int eflags);

extern Calls *calls_create(JobNode *node);

/* How many cursors of their own the calls open. */
extern int calls_count_cursors(const Job *job);

/* To be called when a sorter's rows are about to be read. */
extern void calls_begin_rows(Calls *calls, Sorter *sorter);

/*
 * Completes the node's scan slot, which holds the row at a position among the
 * sorter's rows.  A group's rows must come from its first on, without gaps, but
 * may stop early.  Returns false if the row fails the plan's qual, which holds the
 * run conditions of the WindowAgg that we replace.  That ends its group.
 */
extern bool calls_compute(Calls *calls, const Ranks *ranks, int64 position);

#endif /* TOPN_CALLS_H */
