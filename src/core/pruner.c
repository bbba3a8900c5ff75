/*
 * pruner.c
 *		The table behind GroupLimit.
 *
 * A batch passes two stages.  The first needs only the words of the group keys
 * and of the first order key, and drops the rows that are plainly worse than
 * all that their group holds.  For the few that remain, the reader supplies the
 * other columns, and the second stage compares them in full and stores them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/pruner.h"

typedef struct GroupEntry
{
	uint64 word;
	uint64 cutoff; /* a row with a greater order word has no chance */
	Heap *heap;
	char status;
} GroupEntry;

#define hash_word(word) ((uint32) key_mix(word))

#define SH_PREFIX groups
#define SH_ELEMENT_TYPE GroupEntry
#define SH_KEY_TYPE uint64
#define SH_KEY word
#define SH_HASH_KEY(table, key) hash_word(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_FILLFACTOR (0.8)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* A table that fits the cache can afford to be sparse, which saves second probes. */
#define SPARSE_GROUPS 4096
#define SPARSENESS 4

/* The order word of every row, when there are no order keys. */
#define UNORDERED 1

/* With more groups than this, their rows are unlikely to be in the cache. */
#define CACHED_GROUPS 2048

#define PREFETCH_DISTANCE 16

struct Pruner
{
	const RowLayout *layout;
	const RowKeys *keys;
	HeapRule rule;
	uint32 initial_groups;
	MemoryContext context; /* the table, the heaps and the rows */
	groups_hash *table;	   /* NULL while empty */
	int64 rows;

	/* The position of pruner_drain() */
	uint64 bucket;
	uint32 item;
};

/* The first order key on which two rows with this same word may differ. */
static inline int
first_undecided_key(const RowKeys *keys, uint64 word)
{
	if (keys->count > keys->ngroup && key_word_is_exact(&keys->keys[keys->ngroup].key, word))
		return keys->ngroup + 1;
	return keys->ngroup;
}

static int
compare_held(const HeapItem *a, const HeapItem *b, void *arg)
{
	const RowKeys *keys = arg;
	int result = 0;

	for (int k = first_undecided_key(keys, a->word); k < keys->count && result == 0; k++)
		result = row_key_compare(&keys->keys[k], a->row, b->row);
	return result;
}

static inline int
compare_with_held(const RowKeys *keys, const Batch *batch, int index, uint64 word,
				  const HeapItem *held)
{
	int result = key_compare_words(word, held->word);

	for (int k = first_undecided_key(keys, word); k < keys->count && result == 0; k++)
		result = row_key_compare_batch(&keys->keys[k], batch, index, held->row);
	return result;
}

Pruner *
pruner_create(const RowLayout *layout, const RowKeys *keys, Ranking ranking, int64 bound,
			  double expected_groups, Size memory)
{
	Pruner *pruner = palloc0(sizeof(Pruner));
	Size block = Max(Min(pg_prevpower2_size_t(memory / 16), ALLOCSET_DEFAULT_MAXSIZE),
					 ALLOCSET_DEFAULT_INITSIZE);
	double groups = Max(expected_groups, SPARSENESS * Min(expected_groups, SPARSE_GROUPS));

	pruner->layout = layout;
	pruner->keys = keys;
	pruner->rule = (HeapRule){ranking, bound, compare_held, (void *) keys};
	pruner->initial_groups =
		(uint32) Min(Min(groups, (double) memory / (16 * sizeof(GroupEntry))), 1 << 18);
	pruner->context = AllocSetContextCreate(CurrentMemoryContext, "topn groups", 0,
											ALLOCSET_DEFAULT_INITSIZE, block);
	return pruner;
}

Bitmapset *
pruner_early_columns(const RowKeys *keys)
{
	Bitmapset *columns = NULL;

	for (int k = 0; k < Min(keys->ngroup + 1, keys->count); k++)
		columns = bms_add_member(columns, keys->keys[k].column);
	return columns;
}

/* Does a row belong to the group that has its word? */
static pg_attribute_always_inline bool
is_member(const RowKeys *keys, const Batch *batch, int index, const GroupEntry *group)
{
	const Row *held;

	if (keys->ngroup == 1 && key_word_is_exact(&keys->keys[0].key, group->word))
		return true;
	held = heap_worst(group->heap)->row;
	for (int k = 0; k < keys->ngroup; k++)
	{
		const RowKey *key = &keys->keys[k];
		const BatchColumn *column = &batch->columns[key->column];

		if (column->isnull[index] != row_isnull(held, key->field) ||
			(!column->isnull[index] &&
			 !key_images_equal(&key->key, column->values[index], row_value(held, key->field))))
			return false;
	}
	return true;
}

/* Do the words alone tell the groups of these rows? */
static bool
words_are_exact(const RowKeys *keys, const uint64 *words, int count)
{
	const Key *key = &keys->keys[0].key;

	if (keys->ngroup != 1)
		return keys->ngroup == 0;
	if (key->inexact_mask != 0 || !key->null_is_exact)
		for (int i = 0; i < count; i++)
			if (!key_word_is_exact(key, words[i]))
				return false;
	return true;
}

/* These rows are about to be compared or replaced. */
static void
prefetch_worst_rows(const GroupEntry *const *groups, int count)
{
	for (int i = 0; i < count; i++)
		if (groups[i] != NULL)
		{
			const char *row = heap_worst(groups[i]->heap)->row;

			__builtin_prefetch(row);
			__builtin_prefetch(row + 48);
		}
}

/* The first stage.  Reduces the words to those of the candidates. */
static void
find_candidates(Pruner *pruner, const Batch *batch, uint64 *group_words, uint64 *order_words,
				Selection *candidates)
{
	groups_hash *table = pruner->table;
	const GroupEntry *buckets = table->data;
	const uint32 mask = table->sizemask;
	const int count = batch->count;
	const bool exact = words_are_exact(pruner->keys, group_words, count);
	bool loses[BATCH_ROWS];
	int undecided[BATCH_ROWS];
	const GroupEntry *groups[BATCH_ROWS];
	int nundecided = 0;
	int found = 0;

	/* Most groups are in their first bucket.  With no branch here, the cache misses overlap. */
	for (int i = 0; i < count; i++)
	{
		const GroupEntry *group = &buckets[hash_word(group_words[i]) & mask];
		loses[i] = (group->word == group_words[i]) & (order_words[i] > group->cutoff) &
				   (group->heap != NULL);
	}
	for (int i = 0; i < count; i++)
	{
		undecided[nundecided] = i;
		nundecided += !(loses[i] & exact);
	}
	for (int u = 0; u < nundecided; u++)
		groups[u] = groups_lookup(table, group_words[undecided[u]]);
	if (table->members > CACHED_GROUPS)
		prefetch_worst_rows(groups, nundecided);
	for (int u = 0; u < nundecided; u++)
	{
		int i = undecided[u];

		if (groups[u] != NULL && order_words[i] > groups[u]->cutoff &&
			is_member(pruner->keys, batch, i, groups[u]))
			continue;
		group_words[found] = group_words[i];
		order_words[found] = order_words[i];
		candidates->rows[found++] = i;
	}
	candidates->count = found;
}

static void
update_cutoff(const Pruner *pruner, GroupEntry *group)
{
	uint64 worst = heap_worst(group->heap)->word;
	bool ties_lose = pruner->rule.ranking == RANKING_ROW_NUMBER &&
					 first_undecided_key(pruner->keys, worst) == pruner->keys->count;

	group->cutoff = group->heap->full ? worst - (ties_lose && worst > 0) : PG_UINT64_MAX;
}

/* The second stage, for one row. */
static void
offer(Pruner *pruner, GroupEntry *group, const Batch *batch, int index, uint64 word, Size size)
{
	Heap *heap = group->heap;
	bool replaces = heap->full && pruner->rule.ranking == RANKING_ROW_NUMBER;
	HeapItem item = {word, replaces ? heap_worst(heap)->row : NULL};

	/* A tie gets in only where it need not push another row out. */
	if (heap->full &&
		compare_with_held(pruner->keys, batch, index, word, heap_worst(heap)) >= (replaces ? 0 : 1))
		return;

	if (item.row != NULL && row_size(pruner->layout, item.row) < size)
	{
		pfree(item.row);
		item.row = NULL;
	}
	if (item.row == NULL)
		item.row = MemoryContextAlloc(pruner->context, size);
	row_store(pruner->layout, batch, index, item.row);

	if (replaces)
		heap_replace_worst(heap, &pruner->rule, item);
	else
	{
		pruner->rows -= heap->count;
		group->heap = heap_push(heap, &pruner->rule, item);
		pruner->rows += group->heap->count;
	}
	update_cutoff(pruner, group);
}

void
pruner_absorb(Pruner *pruner, Reader *reader, Batch *batch, Selection *refused)
{
	const RowKeys *keys = pruner->keys;
	uint64 group_words[BATCH_ROWS];
	uint64 order_words[BATCH_ROWS];
	Size sizes[BATCH_ROWS];
	Selection candidates;

	if (pruner->table == NULL)
		pruner->table = groups_create(pruner->context, pruner->initial_groups, NULL);

	row_keys_group_words(keys, batch, group_words);
	if (keys->count > keys->ngroup)
		row_key_words(&keys->keys[keys->ngroup], batch, order_words);
	else
		for (int i = 0; i < batch->count; i++)
			order_words[i] = UNORDERED;
	find_candidates(pruner, batch, group_words, order_words, &candidates);

	refused->count = 0;
	if (candidates.count == 0)
		return;
	reader_keep(reader, &candidates);
	row_measure(pruner->layout, batch, sizes);
	for (int i = 0; i < candidates.count; i++)
	{
		bool found;
		GroupEntry *group = groups_insert(pruner->table, group_words[i], &found);

		CHECK_FOR_INTERRUPTS();
		if (!found)
			group->heap = heap_new(&pruner->rule, pruner->context);
		if (!found || is_member(keys, batch, i, group))
			offer(pruner, group, batch, i, order_words[i], sizes[i]);
		else
			refused->rows[refused->count++] = i; /* another group has its word */
	}
}

PrunerSize
pruner_size(const Pruner *pruner)
{
	const groups_hash *table = pruner->table;
	PrunerSize size = {0, pruner->rows, MemoryContextMemAllocated(pruner->context, false), 0};

	if (table != NULL)
	{
		size.groups = table->members;
		if (table->members + BATCH_ROWS > table->grow_threshold)
			size.growth = 2 * table->size * sizeof(GroupEntry);
	}
	return size;
}

const Row *
pruner_drain(Pruner *pruner)
{
	const groups_hash *table = pruner->table;

	for (; table != NULL && pruner->bucket < table->size; pruner->bucket++, pruner->item = 0)
	{
		const GroupEntry *group = &table->data[pruner->bucket];

		/* Empty buckets are all zero, and prefetching NULL is harmless. */
		__builtin_prefetch(
			table->data[(pruner->bucket + PREFETCH_DISTANCE) & table->sizemask].heap);
		if (pruner->item == 0)
		{
			const GroupEntry *soon =
				&table->data[(pruner->bucket + PREFETCH_DISTANCE / 2) & table->sizemask];

			if (soon->heap != NULL)
				prefetch_worst_rows(&soon, 1);
		}
		if (group->heap != NULL && pruner->item < group->heap->count)
			return group->heap->items[pruner->item++].row;
	}
	MemoryContextReset(pruner->context);
	pruner->table = NULL;
	pruner->rows = 0;
	pruner->bucket = 0;
	return NULL;
}
