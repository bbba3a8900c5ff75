/*
 * best_rows.h
 *		Keeps the rows of one group that are within a bound so far.
 *
 * Most rows lose, and for them the caller only compares the word of their first order key with the
 * group's cutoff.  The others are offered, compared in full, and copied if they earn a place.
 */
#ifndef TOPN_BEST_ROWS_H
#define TOPN_BEST_ROWS_H

#include "groups/bounded_heap.h"
#include "values/key_list.h"
#include "values/row.h"

/* All zero before the first row. */
typedef struct BestRows
{
	Row *row;	   /* the worst of those held */
	uint64 cutoff; /* a row with a greater word has no chance */

	/* With a bound of 1, a List of the other rows that tie with it.  Otherwise a BoundedHeap. */
	void *others;
} BestRows;

/* What all the groups of a node or an aggregate share. */
typedef struct BestRule
{
	const RowLayout *layout;
	const KeyList *keys;
	int end_key; /* the keys from ngroup up to this one order the rows */
	RankingRule ranking;
	MemoryContext context; /* the rows */
	char *free;			   /* the rest of a block, from which rows that are never freed are cut */
	char *free_end;
	int64 rows; /* held by all groups together */
} BestRule;

/* How much of a row and of a heap to prefetch */
#define USUAL_ROW_BYTES 32
#define USUAL_HEAP_BYTES bounded_heap_size(3)

/* The order word of every row, when there are no order keys. */
#define UNORDERED 1

/* Only under row_number are the tie keys used. */
extern void best_rule_init(BestRule *rule, const RowLayout *layout, const KeyList *keys,
						   Ranking ranking, MemoryContext context);

/* To be called before the first rows, and whenever the context has been reset. */
extern void best_rule_reset(BestRule *rule, int64 bound);

/* Gives each row of a batch the word of its first order key. */
extern void best_rule_words(const BestRule *rule, const Batch *batch, uint64 *words);

static inline bool
best_rows_may_take(const BestRows *best, uint64 word)
{
	return (word <= best->cutoff) | (best->row == NULL);
}

static pg_attribute_always_inline void
best_rows_prefetch(const BestRows *best)
{
	__builtin_prefetch(best->row, 1);
	__builtin_prefetch((char *) best->row + USUAL_ROW_BYTES - 1, 1);
	if (best->others != NULL)
	{
		__builtin_prefetch(best->others, 1);
		__builtin_prefetch((char *) best->others + USUAL_HEAP_BYTES - 1, 1);
	}
}

/* Offers a row of some columns, given its word. */
extern void best_rows_offer(BestRule *rule, BestRows *best, const Column *columns, int index,
							uint64 word);

static inline uint32
best_rows_count(const BestRule *rule, const BestRows *best)
{
	if (best->row == NULL)
		return 0;
	return rule->ranking.bound == 1 ? 1 + list_length(best->others)
									: ((const BoundedHeap *) best->others)->count;
}

/* The rows come in no order, or after best_rows_sort() worst first. */
static inline Row *
best_rows_nth(const BestRule *rule, const BestRows *best, uint32 n)
{
	if (rule->ranking.bound > 1)
		return ((const BoundedHeap *) best->others)->items[n].row;
	return n == 0 ? best->row : list_nth(best->others, (int) n - 1);
}

extern void best_rows_sort(const BestRule *rule, BestRows *best);

#endif /* TOPN_BEST_ROWS_H */
