/*
 * row.h
 *		The form in which a table of groups holds single rows.
 *
 * Unlike a MinimalTuple, a row has no header to speak of, and any column can be
 * read without walking past the others.  It consists of
 *
 *		its size, if there are by-reference columns
 *		a field for each column: the value, or the offset of the value in the row
 *		a bitmap of the NULLs
 *		the by-reference values
 *
 * Rows of by-value columns need no alignment.  The others start and end on a
 * MAXALIGN boundary.  Toasted values stay toasted, as in a Sort.
 */
#ifndef TOPN_ROW_H
#define TOPN_ROW_H

#include "values/batch.h"

typedef struct Row Row;

typedef enum FieldKind
{
	FIELD_NARROW, /* a value of up to 32 bits */
	FIELD_WIDE,
	FIELD_OFFSET
} FieldKind;

typedef struct Field
{
	uint8 kind;
	uint8 null_bit;
	uint16 null_byte;
	uint16 offset;
	int16 typlen;
} Field;

typedef struct RowLayout
{
	int nfields;
	int fixed_size; /* up to the end of the bitmap */
	bool variable;	/* are there by-reference columns? */
	Field fields[FLEXIBLE_ARRAY_MEMBER];
} RowLayout;

extern RowLayout *row_layout_create(const RowShape *shape);

/* The size that a row of some columns will have, and writing it to a place of that size. */
extern Size row_measure_variable(const RowLayout *layout, const Column *columns, int index);
extern void row_store(const RowLayout *layout, const Column *columns, int index, Row *place);

static inline Size
row_measure(const RowLayout *layout, const Column *columns, int index)
{
	return layout->variable ? row_measure_variable(layout, columns, index)
							: (Size) layout->fixed_size;
}

static inline uint32
row_uint32(const Row *row, int offset)
{
	uint32 value;

	memcpy(&value, (const char *) row + offset, sizeof(value));
	return value;
}

static inline Size
row_size(const RowLayout *layout, const Row *row)
{
	return layout->variable ? row_uint32(row, 0) : (Size) layout->fixed_size;
}

/* Makes a row claim the spare bytes after it, up to some size. */
static inline void
row_pad(const RowLayout *layout, Row *row, Size size)
{
	const uint32 stored = (uint32) size;

	Assert(size >= row_size(layout, row));
	if (layout->variable)
		memcpy(row, &stored, sizeof(stored));
}

static inline bool
row_isnull(const Row *row, Field field)
{
	return (((const uint8 *) row)[field.null_byte] & field.null_bit) != 0;
}

/* Harmless, but meaningless, on a NULL. */
static inline Datum
row_value(const Row *row, Field field)
{
	Datum value;

	if (field.kind == FIELD_NARROW)
		return Int32GetDatum((int32) row_uint32(row, field.offset));
	if (field.kind == FIELD_OFFSET)
		return PointerGetDatum((const char *) row + row_uint32(row, field.offset));
	memcpy(&value, (const char *) row + field.offset, sizeof(value));
	return value;
}

static inline NullableDatum
row_get(const RowLayout *layout, const Row *row, int column)
{
	const Field field = layout->fields[column];

	return (NullableDatum){row_value(row, field), row_isnull(row, field)};
}

/* Puts a row at an index of some columns.  By-reference values point into the row. */
static inline void
row_load(const RowLayout *layout, const Row *row, const Column *columns, int index)
{
	const int nfields = layout->nfields;

	for (int c = 0; c < nfields; c++)
		column_set(columns[c], index, row_get(layout, row, c));
}

#endif /* TOPN_ROW_H */
