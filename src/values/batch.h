/*
 * batch.h
 *		A few rows, column by column.
 *
 * Rows travel between the parts of a node, and from one of our nodes to the next, in batches.
 * That keeps inner loops free of decisions, and lets the cache misses of many rows overlap.
 * Whoever gives a batch owns it, and keeps it valid until asked for the next.  No value in a
 * batch is an expanded object, and the value of a NULL is meaningless.
 */
#ifndef TOPN_BATCH_H
#define TOPN_BATCH_H

#include "compat.h"

#define BATCH_ROWS 256

/* Whoever copies values into a batch ends it early once they take this much. */
#define BATCH_BYTES ((Size) 32 * 1024)

/* Of the processor's cache, for prefetching. */
#define LINE_BYTES 64

typedef struct Column
{
	Datum *values;
	bool *isnull;
} Column;

typedef struct ColumnType
{
	int16 typlen;
	bool typbyval;
} ColumnType;

/* The types of a batch's columns. */
typedef struct RowShape
{
	int count;
	ColumnType *types;
} RowShape;

typedef struct Batch
{
	int count;
	Column *columns;

	/*
	 * Only for rows in order: the first key on which each differs from the row before.  That is
	 * CHANGE_FIRST_ROW for the first row, and at least the number of keys for a tied row.
	 */
	int16 *changes;
} Batch;

#define CHANGE_FIRST_ROW (-1)

/* Some rows of a batch, by their indexes, in ascending order. */
typedef struct Selection
{
	int count;
	uint8 rows[BATCH_ROWS];
} Selection;

/* Something that gives batches, and then NULL. */
typedef struct BatchFeed
{
	const Batch *(*next)(void *source);
	void *source;
} BatchFeed;

static inline const Batch *
feed_next(BatchFeed feed)
{
	return feed.next(feed.source);
}

/* A mask that marks none of a batch's rows. */
extern const bool no_rows_marked[BATCH_ROWS];

/* A copy of a shape, with one more column at its end. */
extern RowShape *shape_extend(const RowShape *shape, ColumnType type);

/* A column with room for a batch, and an array of such. */
extern Column column_create(MemoryContext context);
extern Column *columns_create(int count, MemoryContext context);

/* Makes view, which has room for ncolumns columns, show count rows of a batch from first on. */
static inline void
batch_slice(Batch *view, const Batch *batch, int ncolumns, int first, int count)
{
	for (int c = 0; c < ncolumns; c++)
		view->columns[c] =
			(Column){batch->columns[c].values + first, batch->columns[c].isnull + first};
	view->changes = batch->changes != NULL ? batch->changes + first : NULL;
	view->count = count;
}

/*
 * Reads a byte of each cache line of some objects.  Processors drop prefetches that come too many
 * at once, but in so tight a loop they overlap the misses of real loads.
 */
static inline void
load_into_cache(char *const *objects, int count, Size size)
{
	for (Size offset = 0; size > 0 && offset < size + LINE_BYTES - 1; offset += LINE_BYTES)
	{
#pragma GCC unroll 8
		for (int i = 0; i < count; i++)
			(void) *(const volatile char *) (objects[i] + Min(offset, size - 1));
	}
}

static inline bool
any_marked(const bool *marks, Size count)
{
	return memchr(marks, true, count) != NULL;
}

/* Copies the selected rows of one column to the start of another, which may be the same. */
static inline void
column_select(Column to, Column from, const Selection *selection)
{
	const int count = selection->count;

	for (int i = 0; i < count; i++)
	{
		int row = selection->rows[i];

		to.values[i] = from.values[row];
		to.isnull[i] = from.isnull[row];
	}
}

static inline NullableDatum
column_get(Column column, Size row)
{
	return (NullableDatum){column.values[row], column.isnull[row]};
}

static inline void
column_set(Column column, Size row, NullableDatum value)
{
	column.values[row] = value.value;
	column.isnull[row] = value.isnull;
}

static inline void
column_fill(Column column, int first, int end, NullableDatum value)
{
	for (int i = first; i < end; i++)
		column_set(column, i, value);
}

#define NULL_VALUE ((NullableDatum){.isnull = true})
#define NOT_NULL(datum) ((NullableDatum){.value = (datum)})

/* The bytes that a by-reference value takes. */
static inline Size
value_size(int typlen, const char *value)
{
	return typlen == -1 ? VARSIZE_ANY(value) : typlen > 0 ? (Size) typlen : strlen(value) + 1;
}

/* All by-reference values but short varlenas and TOAST pointers must be aligned. */
static inline bool
value_needs_alignment(int typlen, const char *value)
{
	return typlen != -1 || !VARATT_IS_1B(value);
}

/* The value of a Datum that holds a signed integer of typlen bytes. */
static inline int64
signed_value(Datum value, int typlen)
{
	int unused = BITS_PER_BYTE * ((int) sizeof(Datum) - typlen);

	return (int64) (value << unused) >> unused;
}

#endif /* TOPN_BATCH_H */
