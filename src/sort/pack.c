/*
 * pack.c
 *		Packs rows a column at a time.
 *
 * A column starts with a byte that says whether none, some or all of its values are NULL.  If some
 * are, a bitmap follows.  NULLs take no other room, so sparse rows stay small.
 *
 * By-value data is stored as its distance from the column's least value, in as few bytes as the
 * greatest distance needs.  The user ids 70001, 70200 and 70003 become the base 70001, the width
 * 1, and the bytes 0, 199 and 2.  Most rows thus shrink to less than half.
 *
 * By-reference values follow one another.  As in a heap tuple, padding is zero, and so cannot be
 * mistaken for the header of a short varlena.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "sort/pack.h"
#include "values/arena.h"

#ifdef WORDS_BIGENDIAN
#define little_endian(word) pg_bswap64(word)
#else
#define little_endian(word) (word)
#endif

typedef enum NullShare
{
	NULLS_NONE,
	NULLS_SOME,
	NULLS_ALL
} NullShare;

/* Comparisons that do not wait for one another. */
#define LANES 4

#define BITMAP_BYTES(count) (((count) + BITS_PER_BYTE - 1) / BITS_PER_BYTE)

/* Gives the end of the buffer, with room for size bytes and for a word that runs past them. */
static inline char *
room_for(StringInfo out, Size size)
{
	size += 2 * sizeof(uint64);
	if (unlikely(out->len + size >= (Size) out->maxlen))
		enlargeStringInfo(out, (int) Min(size, PG_INT32_MAX));
	return out->data + out->len;
}

static inline void
pad_to_alignment(StringInfo out)
{
	memset(room_for(out, 0), 0, MAXIMUM_ALIGNOF);
	out->len = MAXALIGN(out->len);
}

static pg_attribute_always_inline void
find_extremes(Column column, Size count, bool has_nulls, int64 *low, int64 *high)
{
	int64 lows[LANES];
	int64 highs[LANES];

	for (int lane = 0; lane < LANES; lane++)
	{
		lows[lane] = *low;
		highs[lane] = *high;
	}
	for (Size first = 0; first < count; first += LANES)
	{
#pragma GCC unroll 4
		for (int lane = 0; lane < LANES; lane++)
		{
			Size i = Min(first + lane, count - 1);
			bool counts = !has_nulls || !column.isnull[i];

			lows[lane] = Min(lows[lane], counts ? (int64) column.values[i] : PG_INT64_MAX);
			highs[lane] = Max(highs[lane], counts ? (int64) column.values[i] : PG_INT64_MIN);
		}
	}
	for (int lane = 0; lane < LANES; lane++)
	{
		*low = Min(*low, lows[lane]);
		*high = Max(*high, highs[lane]);
	}
}

ColumnRange
measure_column(ColumnType type, Column column, Size count)
{
	ColumnRange range = {any_marked(column.isnull, count)};
	int64 low = PG_INT64_MAX;
	int64 high = PG_INT64_MIN;

	range.is_all_null = range.has_nulls && memchr(column.isnull, false, count) == NULL;
	if (!type.typbyval || range.is_all_null)
		return range;
	if (range.has_nulls)
		find_extremes(column, count, true, &low, &high);
	else
		find_extremes(column, count, false, &low, &high);
	range.low = low;
	if (low != high)
		range.width = pg_leftmost_one_pos64((uint64) high - (uint64) low) / BITS_PER_BYTE + 1;
	return range;
}

/*
 * Writes the NULLs of a column that may have some, and lists its other rows.  Returns their number.
 */
static int
pack_nulls(Column column, const uint32 *rows, int count, uint32 *present_rows, StringInfo out)
{
	uint8 *header = (uint8 *) room_for(out, 1 + BITMAP_BYTES(count));
	int present = 0;

	memset(header + 1, 0, BITMAP_BYTES(count));
	for (int i = 0; i < count; i++)
	{
		bool isnull = column.isnull[rows[i]];

		header[1 + i / BITS_PER_BYTE] |= isnull << (i % BITS_PER_BYTE);
		present_rows[present] = rows[i];
		present += !isnull;
	}
	header[0] = present == count ? NULLS_NONE : present > 0 ? NULLS_SOME : NULLS_ALL;
	out->len += 1 + (header[0] == NULLS_SOME ? BITMAP_BYTES(count) : 0);
	return present;
}

static void
pack_by_value(ColumnRange range, const Datum *values, const uint32 *rows, int count, StringInfo out)
{
	char *next = room_for(out, 1 + (1 + count) * sizeof(uint64));

	*next++ = (char) range.width;
	memcpy(next, &range.low, sizeof(range.low));
	next += sizeof(range.low);
	for (int i = 0; i < count; i++, next += range.width)
	{
		uint64 distance = little_endian(values[rows[i]] - range.low);

		memcpy(next, &distance, sizeof(distance));
	}
	out->len = (int) (next - out->data);
}

static void
pack_by_reference(int typlen, const Datum *values, const uint32 *rows, int count, StringInfo out)
{
	Size total = 0;
	char *next;

	for (int i = 0; i < count; i++)
		total += value_size(typlen, DatumGetPointer(values[rows[i]])) + MAXIMUM_ALIGNOF;
	next = room_for(out, total);
	for (int i = 0; i < count; i++)
	{
		const char *value = DatumGetPointer(values[rows[i]]);
		Size size = value_size(typlen, value);

		if (value_needs_alignment(typlen, value))
		{
			memset(next, 0, MAXIMUM_ALIGNOF);
			next = (char *) MAXALIGN(next);
		}
		next = (char *) copy_value_bytes(next, value, size) + size;
	}
	out->len = (int) (next - out->data);
}

static inline void
pack_column(ColumnType type, Column column, ColumnRange range, const uint32 *rows, int count,
			StringInfo out)
{
	uint32 present_rows[BATCH_ROWS];

	if (range.has_nulls && !range.is_all_null)
	{
		count = pack_nulls(column, rows, count, present_rows, out);
		rows = present_rows;
	}
	else
	{
		*room_for(out, 1) = range.is_all_null ? NULLS_ALL : NULLS_NONE;
		out->len++;
	}
	if (count == 0 || range.is_all_null)
		return;
	if (type.typbyval)
		pack_by_value(range, column.values, rows, count, out);
	else
		pack_by_reference(type.typlen, column.values, rows, count, out);
}

void
pack_rows(const RowShape *shape, const Column *columns, const RowPick *pick, int count,
		  StringInfo out)
{
	const int start = out->len;
	uint32 first_rows[BATCH_ROWS];

	Assert(count > 0 && count <= BATCH_ROWS && start == MAXALIGN(start));
	if (pick == NULL)
		for (int i = 0; i < count; i++)
			first_rows[i] = i;
	room_for(out, sizeof(Fragment));
	out->len += sizeof(Fragment);
	for (int c = 0; c < shape->count; c++)
		pack_column(shape->types[c], columns[c],
					pick != NULL ? pick->ranges[c]
								 : measure_column(shape->types[c], columns[c], count),
					pick != NULL ? pick->rows : first_rows, count, out);

	/* The last distance is read as a whole word. */
	memset(room_for(out, 0), 0, sizeof(uint64));
	out->len += sizeof(uint64) - 1;
	pad_to_alignment(out);
	*(Fragment *) (out->data + start) = (Fragment){out->len - start, count};
}

static const char *
unpack_by_value(const char *next, int count, Datum *values)
{
	const int width = (uint8) *next++;
	const uint64 mask = width > 0 ? PG_UINT64_MAX >> (64 - BITS_PER_BYTE * width) : 0;
	uint64 low;

	memcpy(&low, next, sizeof(low));
	next += sizeof(low);
	if (width == 0)
		for (int i = 0; i < count; i++)
			values[i] = low;
	else
		for (int i = 0; i < count; i++, next += width)
		{
			uint64 distance;

			memcpy(&distance, next, sizeof(distance));
			values[i] = low + (little_endian(distance) & mask);
		}
	return next;
}

static const char *
unpack_by_reference(int typlen, const char *next, int count, Datum *values)
{
	for (int i = 0; i < count; i++)
	{
		if (value_needs_alignment(typlen, next))
			next = (const char *) MAXALIGN(next);
		values[i] = PointerGetDatum(next);
		next += value_size(typlen, next);
	}
	return next;
}

void
unpack_rows(const RowShape *shape, const Fragment *fragment, const Column *columns, Size first)
{
	const int count = (int) fragment->count;
	const char *next = (const char *) (fragment + 1);

	for (int c = 0; c < shape->count; c++)
	{
		Datum *values = columns[c].values + first;
		bool *isnull = columns[c].isnull + first;
		NullShare nulls = (NullShare) *next++;
		int present = nulls == NULLS_ALL ? 0 : count;

		memset(isnull, nulls == NULLS_ALL, count);
		if (nulls == NULLS_SOME)
		{
			for (int i = 0; i < count; i++)
			{
				isnull[i] = (next[i / BITS_PER_BYTE] >> (i % BITS_PER_BYTE)) & 1;
				present -= isnull[i];
			}
			next += BITMAP_BYTES(count);
		}

		if (present == 0)
			memset(values, 0, count * sizeof(Datum));
		else if (shape->types[c].typbyval)
			next = unpack_by_value(next, present, values);
		else
			next = unpack_by_reference(shape->types[c].typlen, next, present, values);

		/* Spread the values to their rows, last first. */
		for (int i = count - 1; nulls == NULLS_SOME && i >= 0; i--)
		{
			present -= !isnull[i];
			values[i] = values[present];
		}
	}
	Assert(next <= (const char *) fragment + fragment->size);
}
