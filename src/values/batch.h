/*
 * batch.h
 *		A few input rows, column by column.
 *
 * Working on a batch keeps inner loops free of decisions, and lets the cache
 * misses of its rows overlap.
 */
#ifndef TOPN_BATCH_H
#define TOPN_BATCH_H

#include "catalog/pg_attribute.h"
#include "utils/datum.h"

#define BATCH_ROWS 128

/* A batch ends early once this much has been copied for it. */
#define BATCH_COPIED_BYTES (32 * 1024)

typedef struct BatchColumn
{
	Datum values[BATCH_ROWS];
	bool isnull[BATCH_ROWS];
} BatchColumn;

typedef struct Batch
{
	int count;
	BatchColumn *columns;
} Batch;

/* Some rows of a batch, by position, in ascending order. */
typedef struct Selection
{
	int count;
	uint8 rows[BATCH_ROWS];
} Selection;

/* Stores a copy, in the current memory context, of a value.  Returns its size. */
static inline Size
batch_copy_value(BatchColumn *column, int row, Form_pg_attribute type, Datum value, bool isnull)
{
	column->isnull[row] = isnull;
	column->values[row] = value;
	if (isnull || type->attbyval)
		return 0;
	column->values[row] = datumCopy(value, false, type->attlen);
	return datumGetSize(column->values[row], false, type->attlen);
}

static inline void
batch_column_keep(BatchColumn *column, const Selection *selection)
{
	for (int i = 0; i < selection->count; i++)
	{
		column->values[i] = column->values[selection->rows[i]];
		column->isnull[i] = column->isnull[selection->rows[i]];
	}
}

#endif /* TOPN_BATCH_H */
