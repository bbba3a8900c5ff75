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

#include "nodes/execnodes.h"

#include "core/batch.h"

typedef struct Reader Reader;

/* early holds the columns, from 0, that the caller needs of every row. */
extern Reader *reader_create(PlanState *input, const Bitmapset *early);

/* Returns a batch with at least its early columns, or NULL from the end of the input on. */
extern Batch *reader_next(Reader *reader);

/* Reduces the batch to some rows, with all their columns.  Once a batch at most. */
extern void reader_keep(Reader *reader, const Selection *selection);

/* To be called when the input is rescanned. */
extern void reader_reset(Reader *reader);

#endif /* TOPN_READER_H */
