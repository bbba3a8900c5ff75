/*
 * bounded_heap.h
 *		Keeps the best N rows of one group, with the worst of them at hand.
 *
 * The caller compares each new row with bounded_heap_worst() once the heap is full,
 * and stores only a row that earns a place.  That row replaces the worst, unless there may be
 * ties.  Then it is pushed, and the heap sheds the rows that have fallen past the
 * bound whenever it has doubled.
 */
#ifndef TOPN_BOUNDED_HEAP_H
#define TOPN_BOUNDED_HEAP_H

#include "window/ranking.h"

typedef struct RankedRow
{
	uint64 word; /* of the first order key; smaller is better */
	void *row;	 /* under a ranking with ties, a palloc'd chunk */
} RankedRow;

/* What all the heaps of one node or aggregate share. */
typedef struct RankingRule
{
	Ranking ranking;
	int64 bound; /* at least 1 */

	/* Orders two rows whose words are equal; negative if a is better. */
	int (*compare)(const RankedRow *a, const RankedRow *b, void *arg);
	void *arg;
} RankingRule;

typedef struct BoundedHeap
{
	uint32 count;
	uint32 capacity;
	uint32 trim_at; /* the count at which to look for rows to shed */
	bool full;		/* no row worse than bounded_heap_worst() is within the bound */
	int64 seen;		/* for the caller to count rows */
	RankedRow items[FLEXIBLE_ARRAY_MEMBER];
} BoundedHeap;

/* Most bounds are this small. */
#define INITIAL_HEAP_CAPACITY 6

static inline Size
bounded_heap_size(Size capacity)
{
	return offsetof(BoundedHeap, items) + capacity * sizeof(RankedRow);
}

/* Under row_number, a heap whose bound is within its initial capacity can lie in any memory. */
extern BoundedHeap *bounded_heap_init(BoundedHeap *heap, const RankingRule *rule);

/* A heap stays in the memory context that it was created in. */
extern BoundedHeap *bounded_heap_new(const RankingRule *rule, MemoryContext context);

/* Returns the heap, which may have moved.  Rows that it sheds are freed. */
extern BoundedHeap *bounded_heap_push(BoundedHeap *heap, const RankingRule *rule, RankedRow item);

/* Drops the worst item for a better one.  The caller frees or reuses the old row. */
extern void bounded_heap_replace_worst(BoundedHeap *heap, const RankingRule *rule, RankedRow item);

/* Orders the items worst first, which is still a heap. */
extern void bounded_heap_sort(BoundedHeap *heap, const RankingRule *rule);

static inline RankedRow *
bounded_heap_worst(BoundedHeap *heap)
{
	return &heap->items[0];
}

/* A larger heap is not searched for ties. */
#define MAX_SEARCHED_ITEMS 16

/* Would a better row with this word push out the worst row, and that alone? */
static inline bool
bounded_heap_would_replace(const BoundedHeap *heap, const RankingRule *rule, uint64 word)
{
	bool has_tie = false;

	if (!heap->full || rule->ranking == RANKING_ROW_NUMBER)
		return heap->full;
	if (heap->count != rule->bound || heap->count > MAX_SEARCHED_ITEMS)
		return false;
	for (uint32 i = 1; i < heap->count; i++)
		has_tie |= (heap->items[i].word == word) | (heap->items[i].word == heap->items[0].word);
	return !has_tie && word != heap->items[0].word;
}

#endif /* TOPN_BOUNDED_HEAP_H */
