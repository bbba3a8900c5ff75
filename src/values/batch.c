/*
 * batch.c
 *		Allocates columns and shapes.
 */
#include "postgres.h"

#include "values/batch.h"

const bool no_rows_marked[BATCH_ROWS] = {false};

RowShape *
shape_extend(const RowShape *shape, ColumnType type)
{
	RowShape *extended = palloc(sizeof(RowShape));

	extended->count = shape->count + 1;
	extended->types = palloc(extended->count * sizeof(ColumnType));
	for (int c = 0; c < shape->count; c++)
		extended->types[c] = shape->types[c];
	extended->types[shape->count] = type;
	return extended;
}

Column
column_create(MemoryContext context)
{
	Datum *values = MemoryContextAllocZero(context, BATCH_ROWS * (sizeof(Datum) + sizeof(bool)));

	return (Column){values, (bool *) (values + BATCH_ROWS)};
}

Column *
columns_create(int count, MemoryContext context)
{
	Column *columns = MemoryContextAlloc(context, count * sizeof(Column));

	for (int c = 0; c < count; c++)
		columns[c] = column_create(context);
	return columns;
}
