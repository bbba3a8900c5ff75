/*
 * radix.c
 *		The in-memory sort.
 *
 * We sort by the words of the first key, then sort each run of equal words by
 * the next key, and so on.  Most keys of most rows are thus looked at once, and
 * the edges of groups and of ties fall out of the sort.  A run whose word is
 * inexact goes on to the next bytes of a string, or to a comparison sort.
 *
 * Words are sorted by distributing them over buckets that divide their actual
 * range, about one bucket an item, which leaves little for an insertion sort.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "sort/radix.h"

#define INSERTION_ITEMS 12

/* Up to this many items, one pass with a bucket for each stays in the cache. */
#define CACHED_BITS 16

/* A larger pass writes to few places at a time. */
#define UNCACHED_BITS 10

/* Strings that share more bytes than this are compared whole. */
#define MAX_DEPTH (32 * KEY_PREFIX_BYTES)

#define PREFETCH_DISTANCE 8

typedef struct Sort
{
	const RowKeys *keys;
	bool first_only;
	SortItem *spare; /* as many as there are items */
	uint32 *buckets;
} Sort;

#define ST_SORT sort_by_comparison
#define ST_ELEMENT_TYPE SortItem
#define ST_COMPARE_ARG_TYPE RowKey
#define ST_COMPARE(a, b, key) row_key_compare(key, (a)->row, (b)->row)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void sort_from_key(Sort *sort, SortItem *items, Size count, int keyno, int depth);

/* from and to may be the same. */
static inline void
insertion_sort(const SortItem *from, SortItem *to, Size count)
{
	for (Size i = 0; i < count; i++)
	{
		SortItem item = from[i];
		Size hole = i;

		for (; hole > 0 && to[hole - 1].word > item.word; hole--)
			to[hole] = to[hole - 1];
		to[hole] = item;
	}
}

static int
bucket_bits(Size count)
{
	int bits = pg_leftmost_one_pos64(count) + 1;

	return bits <= CACHED_BITS ? bits : bits <= CACHED_BITS + 2 ? CACHED_BITS : UNCACHED_BITS;
}

/* Sorts items by word, stably.  spare is as long as items. */
static void
sort_words(SortItem *items, SortItem *spare, Size count, uint32 *buckets)
{
	uint64 low = items[0].word;
	uint64 high = low;
	bool in_order = true;
	uint32 nbuckets;
	uint32 largest = 0;
	Size done = 0;
	int shift;

	CHECK_FOR_INTERRUPTS();
	for (Size i = 1; i < count; i++)
	{
		in_order &= items[i].word >= high;
		low = Min(low, items[i].word);
		high = Max(high, items[i].word);
	}
	if (in_order)
		return;

#define BUCKET(item) (((item).word - low) >> shift)
	shift = Max(pg_leftmost_one_pos64(high - low) + 1 - bucket_bits(count), 0);
	nbuckets = ((high - low) >> shift) + 1;
	CHECK_FOR_INTERRUPTS();
	memset(buckets, 0, nbuckets * sizeof(uint32));
	for (Size i = 0; i < count; i++)
		buckets[BUCKET(items[i])]++;
	for (uint32 b = 0, start = 0; b < nbuckets; b++)
	{
		uint32 size = buckets[b];

		largest = Max(largest, size);
		buckets[b] = start;
		start += size;
	}
	for (Size i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		spare[buckets[BUCKET(items[i])]++] = items[i];
	}

	/* Large buckets need a pass of their own.  That reuses the counts, so we look for them. */
	for (Size start = 0; largest > INSERTION_ITEMS && start + INSERTION_ITEMS < count;)
	{
		Size end = start + INSERTION_ITEMS;
		uint64 bucket = BUCKET(spare[start]);

		if (BUCKET(spare[end]) != bucket)
		{
			start++;
			continue;
		}
		while (end < count && BUCKET(spare[end]) == bucket)
			end++;
		insertion_sort(spare + done, items + done, start - done);
		sort_words(spare + start, items + start, end - start, buckets);
		memcpy(items + start, spare + start, (end - start) * sizeof(SortItem));
		done = start = end;
	}
	insertion_sort(spare + done, items + done, count - done);
#undef BUCKET
}

static inline void
load_words(RowKey *key, SortItem *items, Size count, int depth)
{
	const Field field = key->field;

	if (key->key.kind == KEY_INTEGER && count <= (1 << (CACHED_BITS + 2)))
	{
		const uint64 mask = key->key.value_mask;
		const uint64 flip = key->key.flip;
		const uint64 null_word = key->key.null_word;

		for (Size i = 0; i < count; i++)
			items[i].word = row_isnull(items[i].row, field)
								? null_word
								: (row_value(items[i].row, field) & mask) ^ flip;
		return;
	}
	for (Size i = 0; i < count; i++)
	{
		const Row *row = items[i].row;

		CHECK_FOR_INTERRUPTS();
		__builtin_prefetch(items[Min(i + PREFETCH_DISTANCE, count - 1)].row);
		if (depth == 0)
			items[i].word = row_key_word(key, row);
		else
			items[i].word = key_word_at_depth(&key->key, row_value(row, field), depth);
	}
}

/* Brings the best row of a group to the front, and leaves the others in any order. */
static inline void
select_first(Sort *sort, SortItem *items, Size count)
{
	int keyno = sort->keys->ngroup;
	uint64 least = PG_UINT64_MAX;
	Size nleast = 0;

	load_words(&sort->keys->keys[keyno], items, count, 0);
	for (Size i = 0; i < count; i++)
		least = Min(least, items[i].word);

	/* The other rows are lost, so they can be overwritten. */
	for (Size i = 0; i < count; i++)
	{
		SortItem item = items[i];

		items[i].change = keyno;
		items[nleast].row = item.row;
		nleast += item.word == least;
	}
	if (nleast > 1)
		sort_from_key(sort, items, nleast, keyno, 0);
}

/* Finishes a run of items that are equal on keyno and all keys before it. */
static inline void
finish_run(Sort *sort, SortItem *items, Size count, int keyno)
{
	if (count == 1 || keyno + 1 == sort->keys->count)
		for (Size i = 1; i < count; i++)
			items[i].change = keyno + 1;
	else if (sort->first_only && keyno + 1 == sort->keys->ngroup)
		select_first(sort, items, count);
	else
		sort_from_key(sort, items, count, keyno + 1, 0);
	items[0].change = keyno;
}

/* Returns the end of the run of values that equal the one at start. */
static Size
end_of_equal_values(RowKey *key, const SortItem *items, Size start, Size count)
{
	Size end = start + 1;

	for (; end < count && row_key_compare(key, items[start].row, items[end].row) == 0; end++)
		CHECK_FOR_INTERRUPTS();
	return end;
}

/* Finishes a run of items that have the same inexact word. */
static void
finish_inexact_run(Sort *sort, SortItem *items, Size count, int keyno, int depth)
{
	RowKey *key = &sort->keys->keys[keyno];

	check_stack_depth();
	if (end_of_equal_values(key, items, 0, count) == count)
		finish_run(sort, items, count, keyno);
	else if (key->key.kind == KEY_BYTES && depth < MAX_DEPTH && count > 2)
		sort_from_key(sort, items, count, keyno, depth + KEY_PREFIX_BYTES);
	else
	{
		sort_by_comparison(items, count, key);
		for (Size start = 0, end; start < count; start = end)
		{
			end = end_of_equal_values(key, items, start, count);
			finish_run(sort, items + start, end - start, keyno);
		}
	}
}

/* Sorts items that are equal on the keys before keyno, and on depth bytes of that one. */
static void
sort_from_key(Sort *sort, SortItem *items, Size count, int keyno, int depth)
{
	RowKey *key = &sort->keys->keys[keyno];

	load_words(key, items, count, depth);
	if (count <= INSERTION_ITEMS)
		insertion_sort(items, items, count);
	else
		sort_words(items, sort->spare, count, sort->buckets);

	for (Size start = 0, end; start < count; start = end)
	{
		uint64 word = items[start].word;

		CHECK_FOR_INTERRUPTS();
		for (end = start + 1; end < count && items[end].word == word;)
			end++;
		if (end - start == 1)
			items[start].change = keyno;
		else if (key_word_is_exact(&key->key, word))
			finish_run(sort, items + start, end - start, keyno);
		else
			finish_inexact_run(sort, items + start, end - start, keyno, depth);
	}
}

Size
radix_scratch_size(Size count)
{
	return count * sizeof(SortItem) + Min(2 * count, 1 << CACHED_BITS) * sizeof(uint32);
}

Size
radix_sort(const RowKeys *keys, SortItem *items, Size count, bool first_only, void *scratch)
{
	Sort sort = {keys, first_only, scratch, (uint32 *) ((SortItem *) scratch + count)};
	Size kept = 0;

	if (count > 0)
		finish_run(&sort, items, count, CHANGE_FIRST_ROW);
	if (!first_only)
		return count;
	for (Size i = 0; i < count; i++)
	{
		SortItem item = items[i];

		items[kept] = item;
		kept += item.change < keys->ngroup;
	}
	return kept;
}
