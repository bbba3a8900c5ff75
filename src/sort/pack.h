/*
 * pack.h
 *		The compact form in which rows wait, in memory or on disk.
 */
#ifndef TOPN_PACK_H
#define TOPN_PACK_H

#include "lib/stringinfo.h"

#include "values/column_store.h"

/* Up to BATCH_ROWS rows.  It starts and ends on an aligned address. */
typedef struct Fragment
{
	uint32 size; /* with this header */
	uint32 count;
} Fragment;

/* What packing must know of a column. */
typedef struct ColumnRange
{
	bool has_nulls;
	bool is_all_null;
	int width; /* of the greatest distance from the least by-value datum, in bytes */
	uint64 low;
} ColumnRange;

extern ColumnRange measure_column(ColumnType type, Column column, Size count);

/* Some rows of columns that have been measured once for many fragments. */
typedef struct RowPick
{
	const uint32 *rows;
	const ColumnRange *ranges;
} RowPick;

/* Appends a fragment of count rows: those picked, or with NULL the first. */
extern void pack_rows(const RowShape *shape, const Column *columns, const RowPick *pick, int count,
					  StringInfo out);

/* Puts the rows in some columns, from index first on.  By-reference values stay in the fragment. */
extern void unpack_rows(const RowShape *shape, const Fragment *fragment, const Column *columns,
						Size first);

/* How many rows make a fragment of up to size bytes, if count rows take these bytes unpacked? */
static inline int
fragment_rows(Size size, Size count, Size bytes)
{
	return (int) Max(Min(size * count / (bytes + 1), BATCH_ROWS), 1);
}

#endif /* TOPN_PACK_H */
