/*
 * deform.c
 *		Takes heap tuples apart one attribute at a time.
 *
 * Leading attributes of fixed width that no tuple of the batch lacks lie at
 * known offsets and are simply loaded.  From there on we keep a position in
 * each tuple and advance all of them together, which the processor can overlap
 * as it cannot the steps through a single tuple.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "port/pg_bitutils.h"

#include "compat.h"
#include "scan/deform.h"

typedef struct Attribute
{
	int16 length;
	bool by_value;
	uint8 alignment;
	int end; /* its end in a tuple without NULLs, if it is among the fixed */
	const Column *column;
} Attribute;

struct Deformer
{
	TupleDesc desc;
	int nfixed;	 /* the attributes before the first of variable width */
	int nneeded; /* the attributes up to the last that has a column */
	Attribute attributes[FLEXIBLE_ARRAY_MEMBER];
};

bool
deformer_supports(TupleDesc desc)
{
	for (int i = 0; i < desc->natts; i++)
		if (TupleDescAttr(desc, i)->attlen < -1)
			return false;
	return true;
}

Deformer *
deformer_create(TupleDesc desc)
{
	Deformer *deformer = palloc0(offsetof(Deformer, attributes) + desc->natts * sizeof(Attribute));
	int end = 0;

	deformer->desc = desc;
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute form = TupleDescAttr(desc, i);
		Attribute *attribute = &deformer->attributes[i];

		attribute->length = form->attlen;
		attribute->by_value = form->attbyval;
		attribute->alignment = att_align_nominal(1, form->attalign);
		if (deformer->nfixed == i && form->attlen > 0)
		{
			attribute->end = end = TYPEALIGN(attribute->alignment, end) + form->attlen;
			deformer->nfixed++;
		}
	}
	return deformer;
}

void
deformer_add(Deformer *deformer, AttrNumber attno, const Column *column)
{
	Assert(deformer->attributes[attno - 1].column == NULL);
	deformer->attributes[attno - 1].column = column;
	deformer->nneeded = Max(deformer->nneeded, attno);
}

/* How many of the first limit attributes do all the tuples store? */
static int
count_present(const HeapTupleHeader *tuples, int count, int limit)
{
	for (int i = 0; i < count; i++)
	{
		const HeapTupleHeaderData *tuple = tuples[i];

		limit = Min(limit, (int) HeapTupleHeaderGetNatts(tuple));
		if ((tuple->t_infomask & HEAP_HASNULL) == 0)
			continue;
		for (int first = 0; first < limit; first += BITS_PER_BYTE)
		{
			uint8 nulls = ~tuple->t_bits[first / BITS_PER_BYTE];

			if (nulls != 0)
				limit = Min(limit, first + pg_rightmost_one_pos[nulls]);
		}
	}
	return limit;
}

/* Loads the values that start at an offset from the positions. */
static inline void
load_values(const Attribute *attribute, char *const *positions, int offset, int count)
{
	Datum *values = attribute->column->values;
	const bool by_value = attribute->by_value;
	const int length = attribute->length;

	if (by_value && length == sizeof(Datum))
		for (int i = 0; i < count; i++)
			values[i] = fetch_att(positions[i] + offset, true, sizeof(Datum));
	else if (by_value && length == sizeof(int32))
		for (int i = 0; i < count; i++)
			values[i] = fetch_att(positions[i] + offset, true, sizeof(int32));
	else
		for (int i = 0; i < count; i++)
			values[i] = fetch_att(positions[i] + offset, by_value, length);
	memset(attribute->column->isnull, false, count);
}

/*
 * Moves *position past a value, and returns its start.  A tuple's data is
 * maximally aligned, so aligning an address is aligning an offset.
 */
static pg_attribute_always_inline char *
step_over(char **position, int length, int alignment)
{
	char *start = *position;

	if (length == -1 && likely(VARATT_IS_1B(start) && !VARATT_IS_1B_E(start)))
		*position = start + VARSIZE_1B(start);
	else
	{
		if (length != -1 || !VARATT_IS_1B(start))
			start += -(uintptr_t) start & (alignment - 1);
		*position = start + (length == -1 ? VARSIZE_ANY(start) : length);
	}
	return start;
}

/* Steps over an attribute that every tuple stores. */
static void
walk_present(const Attribute *attribute, char **positions, int count)
{
	const int length = attribute->length;
	const int alignment = attribute->alignment;
	char *starts[BATCH_ROWS];

	if (length == -1)
		for (int i = 0; i < count; i++)
			starts[i] = step_over(&positions[i], -1, alignment);
	else
		for (int i = 0; i < count; i++)
			starts[i] = step_over(&positions[i], length, alignment);
	if (attribute->column != NULL)
		load_values(attribute, starts, 0, count);
}

/* Steps over an attribute that may be NULL, or newer than the tuple. */
static void
walk_optional(const Deformer *deformer, int index, const HeapTupleHeader *tuples, char **positions,
			  int count)
{
	const Attribute attribute = deformer->attributes[index];

	for (int i = 0; i < count; i++)
	{
		const HeapTupleHeaderData *tuple = tuples[i];
		Datum value = (Datum) 0;
		bool isnull = false;

		if (unlikely(index >= (int) HeapTupleHeaderGetNatts(tuple)))
			value = getmissingattr(deformer->desc, index + 1, &isnull);
		else if ((tuple->t_infomask & HEAP_HASNULL) && att_isnull(index, tuple->t_bits))
			isnull = true;
		else
			value = fetch_att(step_over(&positions[i], attribute.length, attribute.alignment),
							  attribute.by_value, attribute.length);
		if (attribute.column != NULL)
		{
			attribute.column->values[i] = value;
			attribute.column->isnull[i] = isnull;
		}
	}
}

void
deformer_run(const Deformer *deformer, const HeapTupleHeader *tuples, int count)
{
	const Attribute *attributes = deformer->attributes;
	char *positions[BATCH_ROWS];
	int npresent = deformer->nneeded;
	int nfixed;
	bool irregular = false;

	if (deformer->nneeded == 0)
		return;
	for (int i = 0; i < count; i++)
	{
		positions[i] = (char *) tuples[i] + tuples[i]->t_hoff;
		irregular |= (tuples[i]->t_infomask & HEAP_HASNULL) |
					 ((int) HeapTupleHeaderGetNatts(tuples[i]) < npresent);
	}
	if (irregular)
		npresent = count_present(tuples, count, npresent);

	nfixed = Min(npresent, deformer->nfixed);
	for (int index = 0; index < nfixed; index++)
		if (attributes[index].column != NULL)
			load_values(&attributes[index], positions,
						attributes[index].end - attributes[index].length, count);
	if (nfixed == deformer->nneeded)
		return;

	if (nfixed > 0)
		for (int i = 0; i < count; i++)
			positions[i] += attributes[nfixed - 1].end;
	for (int index = nfixed; index < npresent; index++)
		walk_present(&attributes[index], positions, count);
	for (int index = npresent; index < deformer->nneeded; index++)
		walk_optional(deformer, index, tuples, positions, count);
}
