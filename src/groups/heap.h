/*
 * heap.h
 *		Keeps the best N rows of one group, with the worst of them at hand.
 *
 * The caller compares each new row with heap_worst() once the heap is full,
 * and stores only a row that earns a place.  Under row_number that row replaces
 * the worst.  Under the rankings with ties it is pushed, and the heap sheds the
 * rows that have fallen past the bound whenever it has doubled.
 */
#ifndef TOPN_HEAP_H
#define TOPN_HEAP_H

#include "window/ranking.h"

typedef struct HeapItem
{
	uint64 word; /* of the first order key; smaller is better */
	void *row;	 /* under a ranking with ties, a palloc'd chunk */
} HeapItem;

/* What all the heaps of one job share. */
typedef struct HeapRule
{
	Ranking ranking;
	int64 bound; /* at least 1 */

	/* Orders two rows whose words are equal; negative if a is better. */
	int (*compare)(const HeapItem *a, const HeapItem *b, void *arg);
	void *arg;
} HeapRule;

typedef struct Heap
{
	uint32 count;
	uint32 capacity;
	uint32 trim_at; /* the count at which to look for rows to shed */
	bool full;		/* no row worse than heap_worst() is within the bound */
	HeapItem items[FLEXIBLE_ARRAY_MEMBER];
} Heap;

/* A heap stays in the memory context that it was created in. */
extern Heap *heap_new(const HeapRule *rule, MemoryContext context);

/* Returns the heap, which may have moved.  Rows that it sheds are freed. */
extern Heap *heap_push(Heap *heap, const HeapRule *rule, HeapItem item);

/* Drops the worst item for a better one.  The caller frees or reuses the old row. */
extern void heap_replace_worst(Heap *heap, const HeapRule *rule, HeapItem item);

/* Orders the items worst first, which is still a heap. */
extern void heap_sort(Heap *heap, const HeapRule *rule);

static inline HeapItem *
heap_worst(Heap *heap)
{
	return &heap->items[0];
}

#endif /* TOPN_HEAP_H */
