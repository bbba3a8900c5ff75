/*
 * radix.c
 *		The in-memory sort.
 *
 * We sort by the words of the first key, then sort each run of equal words by
 * the next key, and so on.  Most keys of most rows are thus looked at once, and
 * the edges of groups and of ties fall out of the sort.  A run whose word is
 * inexact goes on to the next bytes of a string, or to a comparison sort.
 *
 * For the keys (g, x), the rows (2, 5), (1, 9) and (2, 4) first become the runs
 * [(1, 9)] and [(2, 5), (2, 4)].  The first is finished without a look at x.
 * Sorting the second gives (1, 9), (2, 4), (2, 5), with the changes -1, 0, 1.
 *
 * Words are sorted by distributing them over bins that divide their actual
 * range, about one bin an item, which leaves little for an insertion sort.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "sort/grouping.h"

#define INSERTION_ITEMS 12

/* Up to this many items, one pass with a bin for each stays in the cache. */
#define CACHED_BITS 16

/* A larger pass writes to few places at a time. */
#define UNCACHED_BITS 10

/* Strings that share more bytes than this are compared whole. */
#define MAX_DEPTH (32 * KEY_PREFIX_BYTES)

#define PREFETCH_DISTANCE 8

/* Between these numbers of rows, a hash table finds their groups faster than sorting does. */
#define MIN_HASHED_ROWS 64
#define MAX_HASHED_ROWS (1 << 18)

/* Up to this many best rows of a group are picked out before they are sorted. */
#define MAX_SELECTED 10

/* The change of an item that was not picked. */
#define DROPPED PG_INT32_MAX

/* The toasted values of a run are detoasted once, if they take no more than this. */
#define MAX_DETOASTED_BYTES ((Size) 2 * 1024 * 1024)

typedef struct RadixSort
{
	const KeyList *keys;
	const ColumnStore *store;
	GroupQuota quota;
	RadixItem *spare; /* as many as there are items */
	uint32 *bins;
} RadixSort;

/* A key, with the column that holds it. */
typedef struct KeyValues
{
	Key *key;
	Column column;
} KeyValues;

static inline int
compare_rows(const KeyValues *values, uint32 a, uint32 b)
{
	const Column column = values->column;

	return key_compare(values->key, column.values[a], column.isnull[a], column.values[b],
					   column.isnull[b]);
}

#define ST_SORT sort_by_comparison
#define ST_ELEMENT_TYPE RadixItem
#define ST_COMPARE_ARG_TYPE const KeyValues
#define ST_COMPARE(a, b, values) compare_rows(values, (a)->row, (b)->row)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void sort_from_key(RadixSort *sort, RadixItem *items, Size count, int keyno, int depth);

/* Puts two items in order without a branch. */
static inline void
order_pair(RadixItem *a, RadixItem *b)
{
	const uint64 swaps = -(uint64) (a->word > b->word);
	const uint64 words = (a->word ^ b->word) & swaps;
	const uint32 rows = (a->row ^ b->row) & swaps;

	a->word ^= words;
	b->word ^= words;
	a->row ^= rows;
	b->row ^= rows;
}

/*
 * from and to may be the same.  Most items belong within two places of the end, but no branch
 * predictor can tell where.  So the greatest two so far wait in registers.
 */
static inline void
insertion_sort(const RadixItem *from, RadixItem *to, Size count)
{
	RadixItem second;
	RadixItem top;

	if (count < 2)
	{
		if (count == 1)
			to[0] = from[0];
		return;
	}
	second = from[0];
	top = from[1];
	order_pair(&second, &top);
	for (Size i = 2; i < count; i++)
	{
		RadixItem item = second;
		Size hole = i - 2;

		second = top;
		top = from[i];
		order_pair(&second, &top);
		order_pair(&item, &second);
		for (; hole > 0 && to[hole - 1].word > item.word; hole--)
			to[hole] = to[hole - 1];
		to[hole] = item;
	}
	to[count - 2] = second;
	to[count - 1] = top;
}

static int
bin_bits(Size count)
{
	int bits = pg_leftmost_one_pos64(count) + 1;

	return bits <= CACHED_BITS ? bits : bits <= CACHED_BITS + 2 ? CACHED_BITS : UNCACHED_BITS;
}

static void
reverse_items(RadixItem *items, Size count)
{
	for (RadixItem *last = items + count - 1; items < last; items++, last--)
	{
		RadixItem item = *items;

		*items = *last;
		*last = item;
	}
}

/* Sorts items by word.  spare is as long as items. */
static void
sort_words(RadixItem *items, RadixItem *spare, Size count, uint32 *bins)
{
	uint64 low = items[0].word;
	uint64 high = low;
	bool in_order = true;
	bool reversed = true;
	uint32 nbins;
	uint32 largest = 0;
	Size done = 0;
	int shift;

	CHECK_FOR_INTERRUPTS();
	for (Size i = 1; i < count; i++)
	{
		in_order &= items[i].word >= high;
		reversed &= items[i].word <= low;
		low = Min(low, items[i].word);
		high = Max(high, items[i].word);
	}
	if (reversed && !in_order)
		reverse_items(items, count);
	if (reversed || in_order)
		return;

#define BIN(item) (((item).word - low) >> shift)
	shift = Max(pg_leftmost_one_pos64(high - low) + 1 - bin_bits(count), 0);
	nbins = ((high - low) >> shift) + 1;
	CHECK_FOR_INTERRUPTS();
	memset(bins, 0, nbins * sizeof(uint32));
	for (Size i = 0; i < count; i++)
		bins[BIN(items[i])]++;
	for (uint32 b = 0, start = 0; b < nbins; b++)
	{
		uint32 size = bins[b];

		largest = Max(largest, size);
		bins[b] = start;
		start += size;
	}
	for (Size i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		spare[bins[BIN(items[i])]++] = items[i];
	}

	/* Large bins need a pass of their own.  That reuses the counts, so we look for them. */
	for (Size start = 0; largest > INSERTION_ITEMS && start + INSERTION_ITEMS < count;)
	{
		Size end = start + INSERTION_ITEMS;
		uint64 bin = BIN(spare[start]);

		if (BIN(spare[end]) != bin)
		{
			start++;
			continue;
		}
		while (end < count && BIN(spare[end]) == bin)
			end++;
		insertion_sort(spare + done, items + done, start - done);
		sort_words(spare + start, items + start, end - start, bins);
		memcpy(items + start, spare + start, (end - start) * sizeof(RadixItem));
		done = start = end;
	}
	CHECK_FOR_INTERRUPTS();
	insertion_sort(spare + done, items + done, count - done);
#undef BIN
}

static inline KeyValues
values_of_key(const RadixSort *sort, int keyno)
{
	KeyColumn *key = &sort->keys->keys[keyno];

	return (KeyValues){&key->key, sort->store->columns[key->column]};
}

static inline void
load_words(KeyValues values, RadixItem *items, Size count, int depth)
{
	Key *key = values.key;
	const Column column = values.column;

	if (key->kind == KEY_INTEGER)
	{
		const uint64 mask = key->value_mask;
		const uint64 flip = key->flip;
		const uint64 null_word = key->null_word;

		for (Size i = 0; i < count; i++)
		{
			uint64 word = key_integer_word(column.values[items[i].row], mask, flip);

			items[i].word = column.isnull[items[i].row] ? null_word : word;
		}
		return;
	}
	for (Size i = 0; i < count; i++)
	{
		uint32 row = items[i].row;

		CHECK_FOR_INTERRUPTS();
		if (key->inexact_mask != 0)
			__builtin_prefetch(
				DatumGetPointer(column.values[items[Min(i + PREFETCH_DISTANCE, count - 1)].row]));
		if (depth == 0)
			items[i].word = key_word(key, column.values[row], column.isnull[row]);
		else
			items[i].word = key_word_at_depth(key, column.values[row], depth);
	}
}

/*
 * The n-th least word, or with all bits flipped the n-th greatest.  It has no branch on the words.
 */
static pg_attribute_always_inline uint64
nth_word(const RadixItem *items, Size count, int n, uint64 flip)
{
	uint64 least[MAX_SELECTED];

	for (int k = 0; k < n; k++)
		least[k] = PG_UINT64_MAX;
	for (Size i = 0; i < count; i++)
	{
		const uint64 word = items[i].word ^ flip;

#pragma GCC unroll 10
		for (int k = n - 1; k > 0; k--)
			least[k] = Min(least[k], Max(least[k - 1], word));
		least[0] = Min(least[0], word);
	}
	return least[n - 1] ^ flip;
}

/* Brings the rows of a group that may be within the quota to the front, in order. */
static pg_attribute_always_inline void
select_rows(RadixSort *sort, RadixItem *items, Size count, int rows)
{
	const int keyno = sort->keys->ngroup;
	const bool both_ends = sort->quota.both_ends;
	uint64 low;
	uint64 high;
	Size selected = 0;

	load_words(values_of_key(sort, keyno), items, count, 0);
	low = nth_word(items, count, rows, 0);
	high = both_ends ? nth_word(items, count, rows, PG_UINT64_MAX) : 0;

	/* The other rows are lost, so they can be overwritten. */
	for (Size i = 0; i < count; i++)
	{
		RadixItem item = items[i];

		items[i].change = DROPPED;
		items[selected].row = item.row;
		selected += (item.word <= low) | (both_ends & (item.word >= high));
	}
	if (selected > 1)
		sort_from_key(sort, items, selected, keyno, 0);
}

static inline void
select_best(RadixSort *sort, RadixItem *items, Size count)
{
	/* With a constant, the best words so far stay in registers. */
	switch (sort->quota.rows)
	{
		case 1:
			select_rows(sort, items, count, 1);
			break;
		case 2:
			select_rows(sort, items, count, 2);
			break;
		case 3:
			select_rows(sort, items, count, 3);
			break;
		case 4:
		case 5:
			select_rows(sort, items, count, 5);
			break;
		default:
			select_rows(sort, items, count, MAX_SELECTED);
			break;
	}
}

/* Finishes a run of items that are equal on keyno and all keys before it. */
static inline void
finish_run(RadixSort *sort, RadixItem *items, Size count, int keyno)
{
	if (count == 1 || keyno + 1 == sort->keys->count)
		for (Size i = 1; i < count; i++)
			items[i].change = keyno + 1;
	else if (keyno + 1 == sort->keys->ngroup && sort->quota.rows > 0 &&
			 sort->quota.rows <= MAX_SELECTED && count >= 2 * (Size) sort->quota.rows)
		select_best(sort, items, count);
	else
		sort_from_key(sort, items, count, keyno + 1, 0);
	items[0].change = keyno;
}

/* Returns the end of the run of values that equal the one at start. */
static Size
end_of_equal_values(KeyValues values, const RadixItem *items, Size start, Size count)
{
	NullableDatum first = column_get(values.column, items[start].row);
	Size end = start + 1;

	for (; end < count && key_equal(values.key, first, column_get(values.column, items[end].row));
		 end++)
		CHECK_FOR_INTERRUPTS();
	return end;
}

/* The size that the toasted values of a run have in full, or 0 if there are none. */
static Size
toasted_size(KeyValues values, const RadixItem *items, Size count)
{
	Size size = 0;

	for (Size i = 0; i < count; i++)
	{
		Datum value = values.column.values[items[i].row];

		if (!values.column.isnull[items[i].row] && (VARATT_IS_EXTERNAL(DatumGetPointer(value)) ||
													VARATT_IS_COMPRESSED(DatumGetPointer(value))))
			size += toast_raw_datum_size(value);
	}
	return size;
}

static void
finish_by_comparison(RadixSort *sort, RadixItem *items, Size count, int keyno)
{
	KeyValues values = values_of_key(sort, keyno);

	sort_by_comparison(items, count, &values);
	for (Size start = 0, end; start < count; start = end)
	{
		end = end_of_equal_values(values, items, start, count);
		finish_run(sort, items + start, end - start, keyno);
	}
}

/* The same, with each value detoasted in its column for the duration. */
static void
finish_detoasted(RadixSort *sort, RadixItem *items, Size count, int keyno)
{
	Datum *values = values_of_key(sort, keyno).column.values;
	RadixItem *originals = palloc(count * sizeof(RadixItem));

	for (Size i = 0; i < count; i++)
	{
		uint32 row = items[i].row;

		originals[i] = (RadixItem){.word = values[row], .row = row};
		values[row] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[row]));
	}
	finish_by_comparison(sort, items, count, keyno);
	for (Size i = 0; i < count; i++)
	{
		if (values[originals[i].row] != originals[i].word)
			pfree(DatumGetPointer(values[originals[i].row]));
		values[originals[i].row] = originals[i].word;
	}
	pfree(originals);
}

/* Finishes a run of items that have the same inexact word. */
static void
finish_inexact_run(RadixSort *sort, RadixItem *items, Size count, int keyno, int depth)
{
	KeyValues values = values_of_key(sort, keyno);
	bool is_varlena = sort->store->shape->types[sort->keys->keys[keyno].column].typlen == -1;
	Size toasted = is_varlena && depth == 0 ? toasted_size(values, items, count) : 0;

	check_stack_depth();
	if (toasted > 0 && toasted + count * sizeof(RadixItem) <= MAX_DETOASTED_BYTES)
		finish_detoasted(sort, items, count, keyno);
	else if (end_of_equal_values(values, items, 0, count) == count)
		finish_run(sort, items, count, keyno);
	else if (values.key->kind == KEY_BYTES && depth < MAX_DEPTH && count > 2 && toasted == 0)
		sort_from_key(sort, items, count, keyno, depth + KEY_PREFIX_BYTES);
	else
		finish_by_comparison(sort, items, count, keyno);
}

/*
 * A join repeats one toasted value in many rows.  Its stored form shows that without fetching it.
 */
static bool
is_one_toasted_value(const RadixSort *sort, const RadixItem *items, Size count, int keyno)
{
	const int index = sort->keys->keys[keyno].column;
	const Column column = sort->store->columns[index];
	const char *first = DatumGetPointer(column.values[items[0].row]);

	if (sort->store->shape->types[index].typlen != -1 || column.isnull[items[0].row] ||
		!(VARATT_IS_EXTERNAL(first) || VARATT_IS_COMPRESSED(first)))
		return false;
	for (Size i = 1; i < count; i++)
	{
		const char *other = DatumGetPointer(column.values[items[i].row]);

		if (column.isnull[items[i].row] || VARSIZE_ANY(other) != VARSIZE_ANY(first) ||
			memcmp(other, first, VARSIZE_ANY(first)) != 0)
			return false;
	}
	return true;
}

/* Finishes each run of items with the same word, which are equal on all that comes before it. */
static pg_attribute_always_inline void
finish_runs(RadixSort *sort, RadixItem *items, Size count, int keyno, int depth)
{
	const Key *key = &sort->keys->keys[keyno].key;

	CHECK_FOR_INTERRUPTS();
	for (Size start = 0, end; start < count; start = end)
	{
		uint64 word = items[start].word;

		for (end = start + 1; end < count && items[end].word == word;)
			end++;
		if (end - start == 1)
			items[start].change = keyno;
		else if (key_word_is_exact(key, word) ||
				 is_one_toasted_value(sort, items + start, end - start, keyno))
			finish_run(sort, items + start, end - start, keyno);
		else
			finish_inexact_run(sort, items + start, end - start, keyno, depth);
	}
}

/* Sorts items that are equal on the keys before keyno, and on depth bytes of that one. */
static void
sort_from_key(RadixSort *sort, RadixItem *items, Size count, int keyno, int depth)
{
	if (is_one_toasted_value(sort, items, count, keyno))
	{
		finish_run(sort, items, count, keyno);
		return;
	}
	load_words(values_of_key(sort, keyno), items, count, depth);
	if (count <= INSERTION_ITEMS)
		insertion_sort(items, items, count);
	else
		sort_words(items, sort->spare, count, sort->bins);
	finish_runs(sort, items, count, keyno, depth);
}

/* Gives each row of a store its word for one key. */
static void
load_all_words(const RadixSort *sort, int keyno, uint64 *words)
{
	const KeyValues values = values_of_key(sort, keyno);
	const Size count = sort->store->count;

	for (Size first = 0; first < count; first += BATCH_ROWS)
	{
		CHECK_FOR_INTERRUPTS();
		key_words(values.key, values.column.values + first, values.column.isnull + first,
				  (int) Min(count - first, BATCH_ROWS), words + first);
	}
}

static bool
words_are_exact(const Key *key, const uint64 *words, Size count)
{
	bool are_exact = true;

	for (Size i = 0; i < count; i++)
		are_exact &= key_word_is_exact(key, words[i]);
	return are_exact;
}

/* Sorts all the rows, if the groups may come in any order.  Returns the number of items. */
static Size
sort_by_hashing(RadixSort *sort, RadixItem *items)
{
	const KeyList *keys = sort->keys;
	Size count = sort->store->count;
	Grouping grouping = grouping_begin(sort->spare, count);

	load_all_words(sort, 0, grouping.words);
	grouping_find_leaders(&grouping, items);
	if (sort->quota.rows == 1 && !sort->quota.both_ends && keys->ngroup == 1 && keys->count > 1 &&
		key_words_are_cheap(&keys->keys[1].key) && grouping.ngroups < count &&
		words_are_exact(&keys->keys[0].key, grouping.words, count))
	{
		load_all_words(sort, 1, (uint64 *) items);
		grouping_keep_least(&grouping, (uint64 *) items);
	}
	count = grouping_arrange(&grouping, items);
	finish_runs(sort, items, count, 0, 0);
	items[0].change = CHANGE_FIRST_ROW;
	return count;
}

Size
radix_space_size(Size count)
{
	return count * RADIX_BYTES_PER_ROW + Min(2 * count, 1 << CACHED_BITS) * sizeof(uint32);
}

Size
radix_sort(const KeyList *keys, ColumnStore *store, GroupQuota quota, bool groups_in_order,
		   void *space)
{
	Size count = store->count;
	RadixItem *items = space;
	RadixSort sort = {keys, store, quota, items + count, (uint32 *) (items + 2 * count)};
	Size kept = 0;

	Assert(count <= RADIX_MAX_ROWS);
	for (Size i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		items[i].row = i;
	}
	if (!groups_in_order && keys->ngroup > 0 && count >= MIN_HASHED_ROWS &&
		count <= MAX_HASHED_ROWS && !is_one_toasted_value(&sort, items, count, 0))
		count = sort_by_hashing(&sort, items);
	else if (count > 0)
		finish_run(&sort, items, count, CHANGE_FIRST_ROW);
	if (quota.rows == 0)
		return count;
	for (Size i = 0, before = 0; i < count; i++)
	{
		RadixItem item = items[i];

		before = (before + 1) & -(Size) (item.change >= keys->ngroup);
		items[kept] = item;
		kept += quota.both_ends ? item.change != DROPPED : before < (Size) quota.rows;
	}
	return kept;
}
