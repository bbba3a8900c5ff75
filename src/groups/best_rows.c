/*
 * best_rows.c
 *		Compares and stores the rows that have a chance.
 */
#include "postgres.h"

#include "groups/best_rows.h"

#define ROW_BLOCK_SIZE 4096
#define MAX_CUT_SIZE (ROW_BLOCK_SIZE / 16)

/* The first order key on which two rows with this same word may differ. */
static inline int
first_undecided_key(const BestRule *rule, uint64 word)
{
	const KeyList *keys = rule->keys;

	return keys->ngroup +
		   (rule->end_key > keys->ngroup && key_word_is_exact(&keys->keys[keys->ngroup].key, word));
}

static inline int
compare_values(KeyColumn *key, NullableDatum a, NullableDatum b)
{
	return key_compare(&key->key, a.value, a.isnull, b.value, b.isnull);
}

static int
compare_held(const RankedRow *a, const RankedRow *b, void *arg)
{
	const BestRule *rule = arg;
	int result = 0;

	for (int k = first_undecided_key(rule, a->word); k < rule->end_key && result == 0; k++)
	{
		KeyColumn *key = &rule->keys->keys[k];

		result = compare_values(key, row_get(rule->layout, a->row, key->column),
								row_get(rule->layout, b->row, key->column));
	}
	return result;
}

/* Negative if the offered row is better than the worst of a group that holds all that it may. */
static inline int
compare_with_worst(const BestRule *rule, const BestRows *best, const Column *columns, int index,
				   uint64 word)
{
	int result = key_compare_words(word, best->cutoff);

	for (int k = first_undecided_key(rule, word); k < rule->end_key && result == 0; k++)
	{
		KeyColumn *key = &rule->keys->keys[k];

		result = compare_values(key, column_get(columns[key->column], index),
								row_get(rule->layout, best->row, key->column));
	}
	return result;
}

void
best_rule_init(BestRule *rule, const RowLayout *layout, const KeyList *keys, Ranking ranking,
			   MemoryContext context)
{
	*rule = (BestRule){layout, keys, ranking == RANKING_ROW_NUMBER ? keys->count : keys->npeer,
					   (RankingRule){ranking, 1, compare_held, rule}, context};
}

void
best_rule_reset(BestRule *rule, int64 bound)
{
	Assert(bound >= 1);
	rule->ranking.bound = bound;
	rule->free = rule->free_end = NULL;
	rule->rows = 0;
}

void
best_rule_words(const BestRule *rule, const Batch *batch, uint64 *words)
{
	if (rule->end_key > rule->keys->ngroup)
		key_column_words(&rule->keys->keys[rule->keys->ngroup], batch, words);
	else
		for (int i = 0; i < batch->count; i++)
			words[i] = UNORDERED;
}

/* What is never freed can do without a chunk header and rounding. */
static inline void *
cut_from_block(BestRule *rule, Size size)
{
	if ((Size) (rule->free_end - rule->free) < size)
	{
		rule->free = MemoryContextAlloc(rule->context, ROW_BLOCK_SIZE);
		rule->free_end = rule->free + ROW_BLOCK_SIZE;
	}
	rule->free += size;
	return rule->free - size;
}

/*
 * Stores a row, in the place of an old one unless that is NULL or too small.  A small row keeps the
 * size of its place.  If it outgrows that, the place is lost, so the next is larger by half.
 */
static inline Row *
store_row(BestRule *rule, Row *old, const Column *columns, int index, bool may_be_freed)
{
	const Size needed = Max(row_measure(rule->layout, columns, index), 1);
	const Size old_size = old != NULL ? row_size(rule->layout, old) : 0;
	const Size max_cut = may_be_freed ? 0 : MAX_CUT_SIZE;
	Size size = old_size;
	Row *row = old;

	if (old == NULL || needed > old_size)
	{
		if (old_size > max_cut)
			pfree(old);
		size = Max(needed, Min(MAXALIGN(old_size + old_size / 2), max_cut));
		row = size > max_cut ? MemoryContextAlloc(rule->context, size) : cut_from_block(rule, size);
	}
	row_store(rule->layout, columns, index, row);
	/* A large row gives up its spare room, but must not then be taken for a small one. */
	row_pad(rule->layout, row, Max(needed, Min(size, max_cut + MAXIMUM_ALIGNOF)));
	return row;
}

/* Under row_number, a small heap never moves. */
static BoundedHeap *
create_heap(BestRule *rule)
{
	const RankingRule *ranking = &rule->ranking;

	if (ranking->ranking != RANKING_ROW_NUMBER || ranking->bound > INITIAL_HEAP_CAPACITY)
		return bounded_heap_new(ranking, rule->context);
	rule->free = (char *) MAXALIGN(rule->free);
	return bounded_heap_init(cut_from_block(rule, bounded_heap_size(ranking->bound)), ranking);
}

/* The commonest bound needs no heap, which halves the memory and the cache misses. */
static inline void
offer_for_first(BestRule *rule, BestRows *best, const Column *columns, int index, uint64 word)
{
	int order = best->row != NULL ? compare_with_worst(rule, best, columns, index, word) : -1;

	if (order < 0)
	{
		rule->rows += (best->row == NULL) - list_length(best->others);
		if (unlikely(best->others != NULL))
			list_free_deep(best->others);
		*best = (BestRows){store_row(rule, best->row, columns, index, false), word, NULL};
	}
	else if (order == 0 && rule->ranking.ranking != RANKING_ROW_NUMBER)
	{
		MemoryContext caller = MemoryContextSwitchTo(rule->context);

		best->others = lappend(best->others, store_row(rule, NULL, columns, index, true));
		rule->rows++;
		MemoryContextSwitchTo(caller);
	}
}

static void
offer_to_heap(BestRule *rule, BestRows *best, const Column *columns, int index, uint64 word)
{
	const bool keeps_ties = rule->ranking.ranking != RANKING_ROW_NUMBER;
	BoundedHeap *heap = best->others != NULL ? best->others : create_heap(rule);
	RankedRow item = {.word = word};
	bool replaces = bounded_heap_would_replace(heap, &rule->ranking, word);

	/* A tie gets in only where it need not push another row out. */
	if (heap->full && compare_with_worst(rule, best, columns, index, word) >= (replaces ? 0 : 1))
		return;

	item.row = store_row(rule, replaces ? best->row : NULL, columns, index, keeps_ties);
	if (replaces)
		bounded_heap_replace_worst(heap, &rule->ranking, item);
	else
	{
		rule->rows -= heap->count;
		heap = bounded_heap_push(heap, &rule->ranking, item);
		rule->rows += heap->count;
	}
	*best = (BestRows){bounded_heap_worst(heap)->row,
					   heap->full ? bounded_heap_worst(heap)->word : PG_UINT64_MAX, heap};
}

void
best_rows_offer(BestRule *rule, BestRows *best, const Column *columns, int index, uint64 word)
{
	if (rule->ranking.bound == 1)
		offer_for_first(rule, best, columns, index, word);
	else
		offer_to_heap(rule, best, columns, index, word);
}

void
best_rows_sort(const BestRule *rule, BestRows *best)
{
	if (rule->ranking.bound == 1 || best->row == NULL)
		return;
	bounded_heap_sort(best->others, &rule->ranking);
	best->row = bounded_heap_worst(best->others)->row;
}
