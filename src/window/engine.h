/*
 * engine.h
 *		Computes window functions over rows in order, a column at a time.
 */
#ifndef TOPN_ENGINE_H
#define TOPN_ENGINE_H

#include "aggregate/aggregate.h"
#include "values/usage.h"

typedef struct WindowEngine WindowEngine;

/*
 * The feed's batches have changes, and its first ngroup keys make a partition.  An output row has
 * the shape's columns and then the calls' results.  This checks privileges, and so must be called
 * when the executor starts.
 */
extern WindowEngine *window_engine_create(const List *calls, const CallInput *input,
										  const RowShape *shape, int ngroup, BatchFeed feed,
										  Size memory, Usage *usage);

/* Might computing a row raise an error? */
extern bool window_engine_may_raise(const WindowEngine *engine);

/* With row_by_row, nothing is computed that WindowAgg would not have computed by then. */
extern void window_engine_start(WindowEngine *engine, bool row_by_row);
extern const Batch *window_engine_next(WindowEngine *engine);
extern void window_engine_stop(WindowEngine *engine);

#endif /* TOPN_ENGINE_H */
