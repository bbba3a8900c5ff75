/*
 * row.c
 *		Forms rows from batches.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "values/row.h"

RowLayout *
row_layout_create(TupleDesc desc)
{
	RowLayout *layout = palloc0(offsetof(RowLayout, fields) + desc->natts * sizeof(Field));
	int offset;

	layout->nfields = desc->natts;
	for (int i = 0; i < desc->natts; i++)
		layout->variable |= !TupleDescAttr(desc, i)->attbyval;

	offset = layout->variable ? sizeof(uint32) : 0;
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute type = TupleDescAttr(desc, i);
		Field *field = &layout->fields[i];

		if (!type->attbyval)
			field->kind = FIELD_OFFSET;
		else
			field->kind = type->attlen == sizeof(Datum) ? FIELD_WIDE : FIELD_NARROW;
		field->typlen = type->attlen;
		field->offset = offset;
		offset += field->kind == FIELD_WIDE ? sizeof(Datum) : sizeof(uint32);
	}
	for (int i = 0; i < desc->natts; i++)
	{
		layout->fields[i].null_byte = offset + i / BITS_PER_BYTE;
		layout->fields[i].null_bit = 1 << (i % BITS_PER_BYTE);
	}
	layout->fixed_size = offset + (desc->natts + BITS_PER_BYTE - 1) / BITS_PER_BYTE;
	return layout;
}

/* Finds room for a by-reference value after *end, moves *end past it, and returns its start. */
static inline Size
place_value(Field field, Datum value, Size *end)
{
	const char *pointer = DatumGetPointer(value);
	Size start = MAXALIGN(*end);

	if (field.typlen == -1)
	{
		if (VARATT_IS_1B(pointer))
			start = *end;
		*end = start + VARSIZE_ANY(pointer);
	}
	else
		*end = start + (field.typlen > 0 ? (Size) field.typlen : strlen(pointer) + 1);
	return start;
}

Size
row_measure(const RowLayout *layout, const Batch *batch, Size *sizes)
{
	const int count = batch->count;
	const Size fixed_size = layout->fixed_size;
	Size total = 0;

	for (int i = 0; i < count; i++)
		sizes[i] = fixed_size;
	if (!layout->variable)
		return fixed_size * count;

	for (int f = 0; f < layout->nfields; f++)
	{
		const Field field = layout->fields[f];
		const BatchColumn *column = &batch->columns[f];

		if (field.kind == FIELD_OFFSET)
			for (int i = 0; i < count; i++)
				if (!column->isnull[i])
					place_value(field, column->values[i], &sizes[i]);
	}
	for (int i = 0; i < count; i++)
	{
		sizes[i] = MAXALIGN(sizes[i]);
		if (!AllocSizeIsValid(sizes[i]))
			ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
							errmsg("row is too big to sort: size %zu, maximum size %zu", sizes[i],
								   MaxAllocSize)));
		total += sizes[i];
	}
	return total;
}

static inline void
put_uint32(Row *row, int offset, uint32 value)
{
	memcpy((char *) row + offset, &value, sizeof(value));
}

/* Works one column at a time. */
static pg_attribute_always_inline void
store_rows(const RowLayout *layout, const Batch *batch, int first, int count, Row *const *places)
{
	Size ends[BATCH_ROWS];

	for (int i = 0; i < count; i++)
		ends[i] = layout->fixed_size;

	for (int f = 0; f < layout->nfields; f++)
	{
		const Field field = layout->fields[f];
		const Datum *values = &batch->columns[f].values[first];
		const bool *isnull = &batch->columns[f].isnull[first];

		if (field.kind == FIELD_WIDE)
			for (int i = 0; i < count; i++)
				memcpy((char *) places[i] + field.offset, &values[i], sizeof(Datum));
		else if (field.kind == FIELD_NARROW)
			for (int i = 0; i < count; i++)
				put_uint32(places[i], field.offset, DatumGetUInt32(values[i]));
		else
			for (int i = 0; i < count; i++)
			{
				Size start = 0;

				if (!isnull[i])
				{
					start = place_value(field, values[i], &ends[i]);
					memcpy((char *) places[i] + start, DatumGetPointer(values[i]), ends[i] - start);
				}
				put_uint32(places[i], field.offset, start);
			}

		/* The first column of each byte of the bitmap clears it. */
		if (field.null_bit == 1)
			for (int i = 0; i < count; i++)
				((uint8 *) places[i])[field.null_byte] = isnull[i];
		else if (count == 1 ? isnull[0] : memchr(isnull, true, count) != NULL)
			for (int i = 0; i < count; i++)
				((uint8 *) places[i])[field.null_byte] |= isnull[i] * field.null_bit;
	}

	if (layout->variable)
		for (int i = 0; i < count; i++)
			put_uint32(places[i], 0, MAXALIGN(ends[i]));
}

void
row_store_range(const RowLayout *layout, const Batch *batch, int first, int count,
				Row *const *places)
{
	store_rows(layout, batch, first, count, places);
}

void
row_store(const RowLayout *layout, const Batch *batch, int index, Row *place)
{
	store_rows(layout, batch, index, 1, &place);
}
