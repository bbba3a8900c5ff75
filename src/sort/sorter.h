/*
 * sorter.h
 *		Sorts any number of rows within a memory limit.
 *
 * Add rows, call sorter_finish(), and read them.  After sorter_reset() the sorter takes new rows,
 * in the memory that it already has.
 */
#ifndef TOPN_SORTER_H
#define TOPN_SORTER_H

#include "sort/exchange.h"
#include "sort/radix.h"

typedef struct Sorter Sorter;

/* The sorter may drop the rows outside the quota. */
extern Sorter *sorter_create(const RowShape *shape, KeyList *keys, GroupQuota quota, Size memory,
							 Usage *usage);

extern void sorter_allow_any_group_order(Sorter *sorter);

/* Copies count rows of some columns, from first on. */
extern void sorter_add(Sorter *sorter, const Column *columns, int first, int count);

/* Adds the rows of a chain.  Chunks in memory must stay there until the reset. */
extern void sorter_add_chain(Sorter *sorter, ChunkStore *store, ChunkPlace last);

extern void sorter_set_memory(Sorter *sorter, Size memory);
extern bool sorter_has_spilled(const Sorter *sorter);

/* What the rows in memory, and sorting them, take. */
extern Size sorter_bytes(const Sorter *sorter);

/* The most memory that it has used. */
extern Size sorter_peak(const Sorter *sorter);

extern void sorter_finish(Sorter *sorter);

/*
 * Has the processes of an exchange with one bucket sort their rows together.  To be called before
 * any row is added.  sorter_finish() then waits for the others, and one process gets all the rows.
 */
extern void sorter_share(Sorter *sorter, Exchange *exchange);

/* Gives rows with their changes, and then NULL. */
extern const Batch *sorter_next(Sorter *sorter);

extern void sorter_reset(Sorter *sorter);

#endif /* TOPN_SORTER_H */
