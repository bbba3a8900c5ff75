/*
 * group_table.h
 *		The hash table of groups that GroupLimit and GroupAgg share.
 *
 * An entry has the word of its group's keys, and points to a row that has the keys themselves.
 * That row is looked at only if the word cannot tell the group.
 */
#ifndef TOPN_GROUP_TABLE_H
#define TOPN_GROUP_TABLE_H

#include "groups/best_rows.h"

typedef struct GroupEntry
{
	uint64 word;

	/* An entry is empty while best.row is NULL. */
	BestRows best;
} GroupEntry;

/* The entries of GroupAgg end after best.row. */
#define SHORT_ENTRY_SIZE offsetof(GroupEntry, best.cutoff)

/* How words become places.  A table that gets crowded moves on to the next of these. */
typedef enum Spreading
{
	SPREAD_NOT,		 /* consecutive ids, the commonest keys, lie side by side in little cache */
	SPREAD_MULTIPLY, /* by the golden ratio, which is quick and suits most other keys */
	SPREAD_HASH
} Spreading;

typedef struct GroupTable
{
	const KeyList *keys;
	const RowLayout *layout;
	MemoryContext context;
	char *entries;
	Size entry_size;
	void *allocation;
	uint32 size; /* a power of two, or 0 before the first batch */
	int shift;
	uint32 count;
	uint32 *arrivals;	   /* the indexes of the entries, in the order first seen */
	uint32 planned_groups; /* for which a table that is not tiny makes room at once */

	Spreading spreading;
	uint64 displacement; /* the distances of all entries from their first places */
	uint32 farthest;	 /* the greatest of those */
} GroupTable;

/* With more groups than this, entries and rows are unlikely to be in the cache. */
#define CACHED_GROUPS 4096

/* The table will allocate in the current memory context. */
extern void group_table_init(GroupTable *table, const KeyList *keys, const RowLayout *layout,
							 Size entry_size);

/* Says how many groups to expect. */
extern void group_table_plan(GroupTable *table, double groups, Size memory);

/* A context for what the entries point to, whose blocks are small beside the memory allowed. */
extern MemoryContext create_groups_context(Size memory);

/* Removes all entries, and keeps their memory. */
extern void group_table_clear(GroupTable *table);

/* Frees the memory of an empty table. */
extern void group_table_release(GroupTable *table);

/* Makes room for count more groups.  Entries may move. */
extern void group_table_reserve(GroupTable *table, int count);

/* What the table takes, or would if it had to grow for the next batch. */
extern Size group_table_bytes(const GroupTable *table);

/* Do the words alone tell the groups of these rows? */
extern bool group_table_words_suffice(const GroupTable *table, const uint64 *words, int count);

static inline uint32
group_table_home(const GroupTable *table, uint64 word)
{
	if (table->spreading == SPREAD_NOT)
		return (uint32) word & (table->size - 1);
	if (unlikely(table->spreading == SPREAD_HASH))
		word = key_mix(key_mix(word));
	return (uint32) (((word ^ word >> 32) * UINT64CONST(0x9E3779B97F4A7C15)) >> table->shift);
}

static inline GroupEntry *
group_table_at(const GroupTable *table, uint32 place)
{
	return (GroupEntry *) (table->entries + place * table->entry_size);
}

/* The first entry at which a word may be. */
static inline GroupEntry *
group_table_first(const GroupTable *table, uint64 word)
{
	return group_table_at(table, group_table_home(table, word));
}

/* Brings the first entries of some words into the cache. */
static inline void
group_table_prefetch(const GroupTable *table, const uint64 *words, int count)
{
	char *entries[BATCH_ROWS];

	if (table->count <= CACHED_GROUPS)
		return;
	for (int i = 0; i < count; i++)
		entries[i] = (char *) group_table_first(table, words[i]);
	load_into_cache(entries, count, 1);
}

/* Does a row of some columns belong to a group that has its word? */
static inline bool
group_table_matches(const GroupTable *table, const GroupEntry *entry, const Column *columns,
					int index)
{
	const KeyList *keys = table->keys;

	if (group_word_is_exact(keys, entry->word))
		return true;
	for (int k = 0; k < keys->ngroup; k++)
	{
		KeyColumn *key = &keys->keys[k];

		if (!key_equal(&key->key, column_get(columns[key->column], index),
					   row_get(table->layout, entry->best.row, key->column)))
			return false;
	}
	return true;
}

/* Finds the entry of a row's group, or else the empty one where it would go. */
static pg_attribute_always_inline GroupEntry *
group_table_find(const GroupTable *table, uint64 word, bool word_suffices, const Column *columns,
				 int index)
{
	for (uint32 place = group_table_home(table, word);; place = (place + 1) & (table->size - 1))
	{
		GroupEntry *entry = group_table_at(table, place);

		if (entry->best.row == NULL ||
			(entry->word == word &&
			 (word_suffices || group_table_matches(table, entry, columns, index))))
			return entry;
	}
}

/* Takes an empty entry.  The caller must give it its row before the next look-up. */
static inline void
group_table_occupy(GroupTable *table, GroupEntry *entry, uint64 word)
{
	uint32 place = (uint32) ((char *) entry - table->entries) / (uint32) table->entry_size;
	uint32 distance = (place - group_table_home(table, word)) & (table->size - 1);

	Assert(entry->best.row == NULL && table->count + 1 < table->size);
	entry->word = word;
	table->arrivals[table->count++] = place;
	table->displacement += distance;
	table->farthest = Max(table->farthest, distance);
}

/* How many groups ahead of the one in hand a caller may prefetch what entries point to. */
#define GROUPS_AHEAD 16

/* Groups leave in the order in which they came, so that input in key order stays quick to sort. */
static inline GroupEntry *
group_table_nth(const GroupTable *table, uint32 n)
{
	const uint32 ahead = GROUPS_AHEAD;

	if (n + 2 * ahead < table->count)
	{
		__builtin_prefetch(group_table_at(table, table->arrivals[n + 2 * ahead]));
		__builtin_prefetch(group_table_at(table, table->arrivals[n + ahead])->best.row);
	}
	return group_table_at(table, table->arrivals[n]);
}

#endif /* TOPN_GROUP_TABLE_H */
