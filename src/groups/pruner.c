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

#include "groups/pruner.h"

typedef struct GroupEntry
{
	uint64 word;
	uint64 cutoff; /* a row with a greater order word has no chance */
	void *held;	   /* a Heap, or with a bound of one row just that Row */
	char status;
} GroupEntry;

/* One round of mixing leaves too few distinct low bits for floats and other shifted integers. */
static inline uint32
hash_word(uint64 word)
{
	uint64 mixed = key_mix(word);

	return (uint32) (mixed ^ mixed >> 32);
}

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

/* Past this, a table grows only as groups arrive. */
#define MAX_EXPECTED_SIZE (1 << 18)

/* The order word of every row, when there are no order keys. */
#define UNORDERED 1

/* With more groups than this, their rows are unlikely to be in the cache. */
#define CACHED_GROUPS 2048

#define PREFETCH_DISTANCE 16
#define ROW_BLOCK_SIZE 4096

struct Pruner
{
	const RowLayout *layout;
	const RowKeys *keys;
	HeapRule rule;
	bool single;		   /* is the bound one row? */
	uint32 planned_size;   /* of the table */
	uint32 expected_size;  /* the same, or that of the last round */
	MemoryContext context; /* the table, the heaps and the rows */
	groups_hash *table;	   /* NULL while empty */
	uint64 *arrivals;	   /* the words of the groups, in the order first seen */
	uint32 arrivals_capacity;
	int64 rows;

	/* The rest of a block, from which rows that are never freed are cut */
	char *free;
	char *free_end;

	/* The position of pruner_drain() */
	uint32 position; /* among arrivals */
	const GroupEntry *draining;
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
pruner_create(const RowLayout *layout, const RowKeys *keys, Ranking ranking, double expected_groups,
			  Size memory)
{
	Pruner *pruner = palloc0(sizeof(Pruner));
	Size block = Max(Min(pg_prevpower2_size_t(memory / 16), ALLOCSET_DEFAULT_MAXSIZE),
					 ALLOCSET_DEFAULT_INITSIZE);
	double groups = Max(expected_groups, SPARSENESS * Min(expected_groups, SPARSE_GROUPS));

	pruner->layout = layout;
	pruner->keys = keys;
	pruner->rule = (HeapRule){ranking, 1, compare_held, (void *) keys};
	pruner->planned_size =
		(uint32) Min(Min(groups, (double) memory / (8 * sizeof(GroupEntry))), MAX_EXPECTED_SIZE);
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

static inline Row *
worst_row(const Pruner *pruner, const GroupEntry *group)
{
	return pruner->single ? group->held : heap_worst(group->held)->row;
}

/* Does a row belong to the group that has its word? */
static pg_attribute_always_inline bool
is_member(const Pruner *pruner, const Batch *batch, int index, const GroupEntry *group)
{
	const RowKeys *keys = pruner->keys;
	const Row *held;

	if (keys->ngroup == 1 && key_word_is_exact(&keys->keys[0].key, group->word))
		return true;
	held = worst_row(pruner, group);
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

/* With the next buckets, to which the group may have been displaced. */
static inline void
prefetch_group(const groups_hash *table, uint64 word)
{
	const char *bucket = (const char *) &table->data[hash_word(word) & table->sizemask];

	__builtin_prefetch(bucket);
	__builtin_prefetch(bucket + 2 * sizeof(GroupEntry));
}

/* These rows are about to be compared or replaced. */
static void
prefetch_worst_rows(const Pruner *pruner, const GroupEntry *const *groups, int count)
{
	for (int i = 0; i < count; i++)
		if (groups[i] != NULL)
		{
			const char *row = (const char *) worst_row(pruner, groups[i]);

			__builtin_prefetch(row);
			__builtin_prefetch(row + pruner->layout->fixed_size);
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

	if (table->members > CACHED_GROUPS)
		for (int i = 0; i < count; i++)
			prefetch_group(table, group_words[i]);

	/* Most groups are in their first bucket.  With no branch here, the cache misses overlap. */
	for (int i = 0; i < count; i++)
	{
		const GroupEntry *group = &buckets[hash_word(group_words[i]) & mask];

		loses[i] = (group->word == group_words[i]) & (order_words[i] > group->cutoff) &
				   (group->held != NULL);
	}
	for (int i = 0; i < count; i++)
	{
		undecided[nundecided] = i;
		nundecided += !(loses[i] & exact);
	}
	for (int u = 0; u < nundecided; u++)
		groups[u] = groups_lookup(table, group_words[undecided[u]]);
	if (table->members > CACHED_GROUPS)
		prefetch_worst_rows(pruner, groups, nundecided);
	for (int u = 0; u < nundecided; u++)
	{
		int i = undecided[u];

		if (groups[u] != NULL && order_words[i] > groups[u]->cutoff &&
			is_member(pruner, batch, i, groups[u]))
			continue;
		group_words[found] = group_words[i];
		order_words[found] = order_words[i];
		candidates->rows[found++] = i;
	}
	candidates->count = found;
}

/* The cutoff of a group that holds all the rows it may, given the order word of the worst. */
static inline uint64
cutoff_at(const Pruner *pruner, uint64 worst)
{
	bool ties_lose = pruner->rule.ranking == RANKING_ROW_NUMBER &&
					 first_undecided_key(pruner->keys, worst) == pruner->keys->count;

	return worst - (ties_lose && worst > 0);
}

/* Rows of one size that are only ever overwritten can do without a chunk header and rounding. */
static inline Row *
allocate_row(Pruner *pruner, Size size)
{
	if (pruner->layout->variable || pruner->rule.ranking != RANKING_ROW_NUMBER ||
		size > ROW_BLOCK_SIZE / 8)
		return MemoryContextAlloc(pruner->context, size);
	if ((Size) (pruner->free_end - pruner->free) < size)
	{
		pruner->free = MemoryContextAlloc(pruner->context, ROW_BLOCK_SIZE);
		pruner->free_end = pruner->free + ROW_BLOCK_SIZE;
	}
	pruner->free += size;
	return (Row *) (pruner->free - size);
}

/* Stores a row of the batch, in the place of an old row unless that is NULL or too small. */
static inline Row *
store_row(Pruner *pruner, Row *old, const Batch *batch, int index, Size size)
{
	Row *row =
		old != NULL && row_size(pruner->layout, old) >= size ? old : allocate_row(pruner, size);

	if (old != NULL && old != row)
		pfree(old);
	row_store(pruner->layout, batch, index, row);
	return row;
}

/* The second stage, for one row. */
static void
offer_to_heap(Pruner *pruner, GroupEntry *group, const Batch *batch, int index, uint64 word,
			  Size size)
{
	Heap *heap = group->held != NULL ? group->held : heap_new(&pruner->rule, pruner->context);
	bool replaces = heap->full && pruner->rule.ranking == RANKING_ROW_NUMBER;
	HeapItem item = {.word = word};

	/* A tie gets in only where it need not push another row out. */
	if (heap->full &&
		compare_with_held(pruner->keys, batch, index, word, heap_worst(heap)) >= (replaces ? 0 : 1))
		return;

	item.row = store_row(pruner, replaces ? heap_worst(heap)->row : NULL, batch, index, size);
	if (replaces)
		heap_replace_worst(heap, &pruner->rule, item);
	else
	{
		pruner->rows -= heap->count;
		group->held = heap = heap_push(heap, &pruner->rule, item);
		pruner->rows += heap->count;
	}
	group->cutoff = heap->full ? cutoff_at(pruner, heap_worst(heap)->word) : PG_UINT64_MAX;
}

/* The commonest bound needs no heap, which halves the memory and the cache misses. */
static void
offer_single(Pruner *pruner, GroupEntry *group, const Batch *batch, int index, uint64 word,
			 Size size)
{
	const RowKeys *keys = pruner->keys;

	if (group->held == NULL)
		pruner->rows++;
	else if (word >= group->cutoff)
	{
		HeapItem held = {UNORDERED, group->held};

		if (keys->count > keys->ngroup)
			held.word = row_key_word(&keys->keys[keys->ngroup], held.row);
		if (compare_with_held(keys, batch, index, word, &held) >= 0)
			return;
	}
	group->held = store_row(pruner, group->held, batch, index, size);
	group->cutoff = cutoff_at(pruner, word);
}

/* The table starts small, since each of many rescans may bring only a few rows. */
static void
make_room(Pruner *pruner, int count)
{
	uint32 needed;

	if (pruner->table == NULL)
	{
		pruner->table = groups_create(pruner->context, count, NULL);
		pruner->arrivals = MemoryContextAlloc(pruner->context, 0);
		pruner->arrivals_capacity = 0;
	}
	else if (pruner->table->members >= BATCH_ROWS && pruner->table->size < pruner->expected_size)
		groups_grow(pruner->table, pruner->expected_size);

	needed = pruner->table->members + count;
	if (needed > pruner->arrivals_capacity)
	{
		pruner->arrivals_capacity = Max(needed, pruner->table->grow_threshold + BATCH_ROWS);
		pruner->arrivals = repalloc(pruner->arrivals, pruner->arrivals_capacity * sizeof(uint64));
	}
}

void
pruner_absorb(Pruner *pruner, Reader *reader, Batch *batch, Selection *refused)
{
	const RowKeys *keys = pruner->keys;
	uint64 group_words[BATCH_ROWS];
	uint64 order_words[BATCH_ROWS];
	Size sizes[BATCH_ROWS];
	Selection candidates;

	make_room(pruner, batch->count);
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
		{
			group->held = NULL;
			pruner->arrivals[pruner->table->members - 1] = group->word;
		}
		if (found && !is_member(pruner, batch, i, group))
			refused->rows[refused->count++] = i; /* another group has its word */
		else if (pruner->single)
			offer_single(pruner, group, batch, i, order_words[i], sizes[i]);
		else
			offer_to_heap(pruner, group, batch, i, order_words[i], sizes[i]);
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
			size.growth = 2 * table->size * (sizeof(GroupEntry) + sizeof(uint64));
	}
	return size;
}

static inline uint32
count_held(const Pruner *pruner, const GroupEntry *group)
{
	return pruner->single ? 1 : ((const Heap *) group->held)->count;
}

void
pruner_reset(Pruner *pruner, int64 bound)
{
	pruner->rule.bound = bound;
	pruner->expected_size = pruner->planned_size;
	pruner->single = pruner->rule.ranking == RANKING_ROW_NUMBER && bound == 1;
	MemoryContextReset(pruner->context);
	pruner->table = NULL;
	pruner->free = pruner->free_end = NULL;
	pruner->rows = 0;
	pruner->position = 0;
	pruner->draining = NULL;
}

/* Groups leave in the order they came, so that input in key order stays quick to sort. */
const Row *
pruner_drain(Pruner *pruner)
{
	groups_hash *table = pruner->table;

	if (pruner->draining == NULL || pruner->item == count_held(pruner, pruner->draining))
	{
		if (table == NULL || pruner->position == table->members)
		{
			uint32 size = table != NULL ? (uint32) table->size : 0;

			/* Growing by steps in every round would fragment the process's heap. */
			pruner_reset(pruner, pruner->rule.bound);
			pruner->expected_size = Max(pruner->expected_size, size);
			return NULL;
		}
		if (pruner->position + PREFETCH_DISTANCE < table->members)
			prefetch_group(table, pruner->arrivals[pruner->position + PREFETCH_DISTANCE]);
		pruner->draining = groups_lookup(table, pruner->arrivals[pruner->position++]);
		pruner->item = 0;
	}
	if (pruner->single)
	{
		pruner->item++;
		return pruner->draining->held;
	}
	return ((const Heap *) pruner->draining->held)->items[pruner->item++].row;
}
