/*
 * reader.h
 *		Reads the rows of any plan node in batches.
 *
 * The reader runs ahead of its caller, so it suits nodes that read all their
 * input.  A batch's values are valid until the next batch is read, and none of
 * them is an expanded object.
 */
#ifndef TOPN_READER_H
#define TOPN_READER_H

#include "scan/page_scan.h"

typedef struct Reader Reader;

/* Can a reader give locators beside these columns?  Only if every row comes from a heap page. */
extern bool reader_can_locate(PlanState *input, const List *columns);

/* The columns of a batch: the input's, from 0, or LOCATOR_COLUMN. */
extern List *reader_all_columns(PlanState *input);
extern TupleDesc reader_describe(PlanState *input, const List *columns);

/* early holds the positions in the batch that the caller needs of every row. */
extern Reader *reader_create(PlanState *input, const List *columns, const Bitmapset *early);

/* Returns a batch with at least its early columns, or NULL from the end of the input on. */
extern Batch *reader_next(Reader *reader);

/* Reduces the batch to some rows, with all their columns.  Once a batch at most. */
extern void reader_keep(Reader *reader, const Selection *selection);

/* Gives the whole row that had a locator, valid until the next fetch, batch or release. */
extern TupleTableSlot *reader_fetch(Reader *reader, uint64 locator);
extern void reader_release(Reader *reader);

/* To be called when the input is rescanned. */
extern void reader_reset(Reader *reader);

#endif /* TOPN_READER_H */
