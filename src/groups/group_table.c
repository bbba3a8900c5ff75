/*
 * group_table.c
 *		Sizes and grows the table of groups.
 *
 * lib/simplehash.h moves entries on insertion and cannot be interrupted while it grows.  Here an
 * entry stays where it is for a whole batch, so that a batch can be looked up in several passes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "groups/group_table.h"

/* A table starts this small, since each of many rescans may bring only a few rows. */
#define MIN_SIZE 16

/* A table that fits the cache can afford to be sparse, which saves second probes. */
#define SPARSE_GROUPS 2048
#define SPARSENESS 2

/* Past this, a table grows only as groups arrive. */
#define MAX_PLANNED_GROUPS (1 << 18)

/* With random hashes, an entry lies on average half a place from its home. */
#define MAX_MEAN_DISPLACEMENT 2
#define DISPLACEMENT_SLACK 256

/* One entry that lies far from its home may have most of the rows.  By Spreading. */
static const uint32 max_displacement[SPREAD_HASH] = {16, 128};

/* While every entry is at its home, all but one place in this many may be taken. */
#define DENSE_FREE_SHARE 8

static Size
bytes_per_place(const GroupTable *table)
{
	return table->entry_size + sizeof(uint32);
}

/* The places that some number of groups need. */
static uint32
places_for(const GroupTable *table, uint32 groups)
{
	if (table->spreading == SPREAD_NOT && table->displacement == 0 &&
		groups > SPARSE_GROUPS * SPARSENESS)
		return groups + groups / (DENSE_FREE_SHARE - 1) + 1;
	return 2 * groups;
}

void
group_table_init(GroupTable *table, const KeyList *keys, const RowLayout *layout, Size entry_size)
{
	*table = (GroupTable){keys, layout, CurrentMemoryContext, .entry_size = entry_size};
	table->spreading =
		keys->ngroup > 0 && keys->keys[0].key.kind == KEY_INTEGER ? SPREAD_NOT : SPREAD_MULTIPLY;
}

void
group_table_plan(GroupTable *table, double groups, Size memory)
{
	Size affordable =
		pg_prevpower2_size_t(Min(memory / (8 * bytes_per_place(table)), MAX_PLANNED_GROUPS));

	groups = Max(groups, SPARSENESS * Min(groups, SPARSE_GROUPS));
	table->planned_groups = (uint32) Min(groups, (double) affordable);
}

MemoryContext
create_groups_context(Size memory)
{
	Size block = Max(Min(pg_prevpower2_size_t(memory / 16), ALLOCSET_DEFAULT_MAXSIZE),
					 ALLOCSET_DEFAULT_INITSIZE);

	return AllocSetContextCreate(CurrentMemoryContext, "topn groups", 0, ALLOCSET_DEFAULT_INITSIZE,
								 block);
}

void
group_table_clear(GroupTable *table)
{
	if (table->count > table->size / 8)
		memset(table->entries, 0, table->size * table->entry_size);
	else
		for (uint32 n = 0; n < table->count; n++)
			memset(group_table_at(table, table->arrivals[n]), 0, table->entry_size);
	table->count = 0;
	table->displacement = table->farthest = 0;
}

static void
free_arrays(const GroupTable *table)
{
	if (table->size == 0)
		return;
	pfree(table->allocation);
	pfree(table->arrivals);
}

static void
rebuild(GroupTable *table, uint32 size)
{
	const GroupTable old = *table;
	const Size bytes = size * table->entry_size;

	table->allocation = MemoryContextAllocHuge(table->context, bytes + PG_CACHE_LINE_SIZE);
	table->entries = (char *) CACHELINEALIGN(table->allocation);
	prefer_huge_pages(table->entries, bytes);
	memset(table->entries, 0, bytes);
	table->arrivals = MemoryContextAllocHuge(table->context, size * sizeof(uint32));
	table->size = size;
	table->shift = 64 - pg_leftmost_one_pos32(size);
	table->count = 0;
	table->displacement = table->farthest = 0;
	for (uint32 n = 0; n < old.count; n++)
	{
		const GroupEntry *from = group_table_nth(&old, n);
		uint32 place = group_table_home(table, from->word);

		CHECK_FOR_INTERRUPTS();
		while (group_table_at(table, place)->best.row != NULL)
			place = (place + 1) & (size - 1);
		group_table_occupy(table, group_table_at(table, place), from->word);
		memcpy(group_table_at(table, place), from, table->entry_size);
	}
	free_arrays(&old);
}

void
group_table_release(GroupTable *table)
{
	Assert(table->count == 0);
	free_arrays(table);
	table->size = 0;
}

void
group_table_reserve(GroupTable *table, int count)
{
	uint32 groups = table->count + count;
	uint32 size;
	bool is_crowded =
		table->spreading < SPREAD_HASH &&
		(table->farthest > max_displacement[table->spreading] ||
		 table->displacement > (uint64) MAX_MEAN_DISPLACEMENT * table->count + DISPLACEMENT_SLACK);

	if (table->count >= BATCH_ROWS / 2)
		groups = Max(groups, table->planned_groups);
	table->spreading += is_crowded;
	size = Max(places_for(table, groups), MIN_SIZE);
	if (size > table->size || is_crowded)
		rebuild(table, pg_nextpower2_32(Max(size, table->size)));
}

Size
group_table_bytes(const GroupTable *table)
{
	return table->size * bytes_per_place(table) *
		   (places_for(table, table->count + BATCH_ROWS) > table->size ? 2 : 1);
}

bool
group_table_words_suffice(const GroupTable *table, const uint64 *words, int count)
{
	const KeyList *keys = table->keys;

	if (keys->ngroup != 1 || keys->keys[0].key.inexact_mask != 0 ||
		!keys->keys[0].key.null_is_exact)
		for (int i = 0; i < count; i++)
			if (!group_word_is_exact(keys, words[i]))
				return false;
	return true;
}
