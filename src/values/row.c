/*
 * row.c
 *		Forms rows from batches.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "values/arena.h"
#include "values/row.h"

RowLayout *
row_layout_create(const RowShape *shape)
{
	RowLayout *layout = palloc0(offsetof(RowLayout, fields) + shape->count * sizeof(Field));
	int offset;

	layout->nfields = shape->count;
	for (int i = 0; i < shape->count; i++)
		layout->variable |= !shape->types[i].typbyval;

	offset = layout->variable ? sizeof(uint32) : 0;
	for (int i = 0; i < shape->count; i++)
	{
		const ColumnType *type = &shape->types[i];
		Field *field = &layout->fields[i];

		if (!type->typbyval)
			field->kind = FIELD_OFFSET;
		else
			field->kind = type->typlen == sizeof(Datum) ? FIELD_WIDE : FIELD_NARROW;
		field->typlen = type->typlen;
		field->offset = offset;
		offset += field->kind == FIELD_WIDE ? sizeof(Datum) : sizeof(uint32);
	}
	for (int i = 0; i < shape->count; i++)
	{
		layout->fields[i].null_byte = offset + i / BITS_PER_BYTE;
		layout->fields[i].null_bit = 1 << (i % BITS_PER_BYTE);
	}
	layout->fixed_size = offset + (shape->count + BITS_PER_BYTE - 1) / BITS_PER_BYTE;
	return layout;
}

/* Finds room for a by-reference value after *end, moves *end past it, and returns its start. */
static inline Size
place_value(Field field, Datum value, Size *end)
{
	const char *pointer = DatumGetPointer(value);
	Size start = value_needs_alignment(field.typlen, pointer) ? MAXALIGN(*end) : *end;

	*end = start + value_size(field.typlen, pointer);
	return start;
}

Size
row_measure_variable(const RowLayout *layout, const Column *columns, int index)
{
	Size size = layout->fixed_size;

	for (int c = 0; c < layout->nfields; c++)
		if (layout->fields[c].kind == FIELD_OFFSET && !columns[c].isnull[index])
			place_value(layout->fields[c], columns[c].values[index], &size);
	size = MAXALIGN(size);
	if (!AllocSizeIsValid(size))
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("row is too big to hold: size %zu, maximum size %zu", size, MaxAllocSize)));
	return size;
}

static inline void
put_uint32(Row *row, int offset, uint32 value)
{
	memcpy((char *) row + offset, &value, sizeof(value));
}

void
row_store(const RowLayout *layout, const Column *columns, int index, Row *place)
{
	const int nfields = layout->nfields;
	Size end = layout->fixed_size;
	uint8 nulls = 0;

	for (int c = 0; c < nfields; c++)
	{
		const Field field = layout->fields[c];
		const Datum value = columns[c].values[index];
		const bool isnull = columns[c].isnull[index];

		if (field.kind == FIELD_WIDE)
			memcpy((char *) place + field.offset, &value, sizeof(Datum));
		else if (field.kind == FIELD_NARROW || isnull)
			put_uint32(place, field.offset, isnull ? 0 : DatumGetUInt32(value));
		else
		{
			Size start = place_value(field, value, &end);

			copy_value_bytes((char *) place + start, DatumGetPointer(value), end - start);
			put_uint32(place, field.offset, start);
		}

		/* The first column of each byte of the bitmap starts it afresh. */
		nulls = (field.null_bit == 1 ? 0 : nulls) | isnull * field.null_bit;
		((uint8 *) place)[field.null_byte] = nulls;
	}
	if (layout->variable)
		put_uint32(place, 0, MAXALIGN(end));
}
