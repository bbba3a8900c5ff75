/*
 * pruner.h
 *		A hash table of bounded heaps: holds the best rows of each group so far.
 *
 * Groups are told apart by binary image.  That may split a group whose values
 * are equal without being identical, which is harmless: the best N of each part
 * include the best N of the whole.
 */
#ifndef TOPN_PRUNER_H
#define TOPN_PRUNER_H

#include "groups/heap.h"
#include "scan/reader.h"
#include "values/row_keys.h"

typedef struct Pruner Pruner;

typedef struct PrunerSize
{
	int64 groups;
	int64 rows;
	Size memory;
	Size growth; /* what the table may take on top of that for the next batch */
} PrunerSize;

/* The group keys must come from key_init_image(). */
extern Pruner *pruner_create(const RowLayout *layout, const RowKeys *keys, Ranking ranking,
							 double expected_groups, Size memory);

/* Empties the pruner and gives it a bound, as it needs before its first rows. */
extern void pruner_reset(Pruner *pruner, int64 bound);

/* The columns that a batch must have. */
extern Bitmapset *pruner_early_columns(const RowKeys *keys);

/*
 * Keeps or drops the rows of the reader's batch.  Any that it can do neither
 * with are listed in refused, and must be passed on.
 */
extern void pruner_absorb(Pruner *pruner, Reader *reader, Batch *batch, Selection *refused);

extern PrunerSize pruner_size(const Pruner *pruner);

/* Gives each row held, then NULL, at which point the pruner is empty again. */
extern const Row *pruner_drain(Pruner *pruner);

#endif /* TOPN_PRUNER_H */
