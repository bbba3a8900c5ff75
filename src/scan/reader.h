/*
 * reader.h
 *		Reads the rows of any plan node in batches.
 */
#ifndef TOPN_READER_H
#define TOPN_READER_H

#include "nodes/execnodes.h"

#include "values/batch.h"

/* In place of a column of the input: an int8 that settles ties. */
#define POSITION_COLUMN (-1)

/* In place of a column of the input: all its columns, as a varlena that holds a MinimalTuple. */
#define PACKED_COLUMN (-2)
#define PACKED_ROW_HEADER MAXALIGN(VARHDRSZ)

typedef struct ReaderSpec
{
	const List *columns;   /* of the batch: the input's, from 0, or the two above */
	const Bitmapset *late; /* the batch's columns that only reader_keep() need load */

	/* Positions are those of position.h in these tables.  With NIL, they count the rows. */
	const List *tables;
} ReaderSpec;

typedef struct Reader Reader;

/* To be called when the executor starts, since it checks privileges on functions. */
extern Reader *reader_create(PlanState *input, const ReaderSpec *spec);

extern const RowShape *reader_shape(const Reader *reader);
extern ColumnType input_column_type(TupleDesc desc, int column);

/* To be called before the first batch, and after each rescan of the input. */
extern void reader_start(Reader *reader);

/*
 * Returns NULL from the end of the input on.  No more than max_rows rows are filtered or computed
 * for one batch.
 */
extern const Batch *reader_next(Reader *reader, int max_rows);

/* Reduces the batch to one or more rows, or with NULL keeps all, and loads the late columns. */
extern void reader_keep(Reader *reader, const Selection *selection);

/* Might asking a node that has begun for one more row raise an error? */
extern bool next_row_can_fail(PlanState *node);

#endif /* TOPN_READER_H */
