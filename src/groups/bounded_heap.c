/*
 * bounded_heap.c
 *		The bounded heap.
 *
 * lib/binaryheap.h has a fixed capacity and calls a function for every
 * comparison.  Here memory follows the rows kept, and words decide inline.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "groups/bounded_heap.h"

static inline int
compare_items(const RankedRow *a, const RankedRow *b, const RankingRule *rule)
{
	if (a->word != b->word)
		return a->word < b->word ? -1 : 1;
	return rule->compare(a, b, rule->arg);
}

#define ST_SORT sort_worst_first
#define ST_ELEMENT_TYPE RankedRow
#define ST_COMPARE_ARG_TYPE const RankingRule
#define ST_COMPARE(a, b, rule) compare_items(b, a, rule)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

BoundedHeap *
bounded_heap_new(const RankingRule *rule, MemoryContext context)
{
	Size size = bounded_heap_size(Min(rule->bound, INITIAL_HEAP_CAPACITY));

	return bounded_heap_init(MemoryContextAlloc(context, size), rule);
}

BoundedHeap *
bounded_heap_init(BoundedHeap *heap, const RankingRule *rule)
{
	heap->count = 0;
	heap->capacity = Min(rule->bound, INITIAL_HEAP_CAPACITY);
	heap->trim_at = Min(rule->bound, PG_UINT32_MAX);
	heap->full = false;
	heap->seen = 0;
	return heap;
}

void
bounded_heap_sort(BoundedHeap *heap, const RankingRule *rule)
{
	sort_worst_first(heap->items, heap->count, rule);
}

/* Frees the rows that rank past the bound. */
static void
trim(BoundedHeap *heap, const RankingRule *rule)
{
	RankedRow *items = heap->items;
	uint32 losers = heap->count;
	Ranks ranks = {0};

	bounded_heap_sort(heap, rule);
	for (; losers > 0; losers--)
	{
		CHECK_FOR_INTERRUPTS();
		ranks_advance(&ranks, losers < heap->count &&
								  compare_items(&items[losers - 1], &items[losers], rule) == 0);
		if (ranks.of[rule->ranking] > rule->bound)
			break;
	}
	for (uint32 i = 0; i < losers; i++)
		pfree(items[i].row);
	heap->count -= losers;
	memmove(items, items + losers, heap->count * sizeof(RankedRow));

	ranks_advance(&ranks, false);
	heap->full = ranks.of[rule->ranking] > rule->bound;
	heap->trim_at = Min((uint64) heap->count * 2, PG_UINT32_MAX);
}

BoundedHeap *
bounded_heap_push(BoundedHeap *heap, const RankingRule *rule, RankedRow item)
{
	uint32 hole;

	if (heap->count == heap->capacity)
	{
		if (heap->count == PG_UINT32_MAX)
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("cannot keep more than %u rows of one group", heap->count)));
		heap->capacity = Min((uint64) heap->capacity * 2 + 1, heap->trim_at);
		heap = repalloc_huge(heap, bounded_heap_size(heap->capacity));
	}
	for (hole = heap->count++; hole > 0; hole = (hole - 1) / 2)
	{
		RankedRow *parent = &heap->items[(hole - 1) / 2];

		if (compare_items(&item, parent, rule) <= 0)
			break;
		heap->items[hole] = *parent;
	}
	heap->items[hole] = item;

	if (heap->count == heap->trim_at)
	{
		if (rule->ranking == RANKING_ROW_NUMBER)
			heap->full = heap->count == rule->bound;
		else
			trim(heap, rule);
	}
	return heap;
}

void
bounded_heap_replace_worst(BoundedHeap *heap, const RankingRule *rule, RankedRow item)
{
	RankedRow *items = heap->items;
	uint64 hole = 0;

	for (uint64 child = 1; child < heap->count; child = 2 * hole + 1)
	{
		if (child + 1 < heap->count && compare_items(&items[child + 1], &items[child], rule) > 0)
			child++;
		if (compare_items(&items[child], &item, rule) <= 0)
			break;
		items[hole] = items[child];
		hole = child;
	}
	items[hole] = item;
}
