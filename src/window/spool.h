/*
 * spool.h
 *		Holds the rows around the current one, for window functions that look at others.
 *
 * Rows are numbered from 0, and lie in blocks of up to a batch.  A spool reads its input only as
 * far as a cursor has asked.  Blocks that exceed its memory wait in a file.
 */
#ifndef TOPN_SPOOL_H
#define TOPN_SPOOL_H

#include "values/batch.h"
#include "values/usage.h"

typedef struct Spool Spool;
typedef struct SpoolBlock SpoolBlock;

/* Keeps one block in memory.  All zero before its first use. */
typedef struct SpoolCursor
{
	SpoolBlock *block;
	Batch rows;
} SpoolCursor;

extern Spool *spool_create(const RowShape *shape, BatchFeed input, Size memory, Usage *usage);

/*
 * Gives up to max_rows rows from some row on, or NULL if the input ends before it.  They are valid
 * until the cursor is used again.
 */
extern const Batch *spool_read(Spool *spool, SpoolCursor *cursor, int64 row, int max_rows);

/* The rows before this one will not be read again. */
extern void spool_trim(Spool *spool, int64 row);

/* Forgets all rows, and frees the cursors for new use. */
extern void spool_reset(Spool *spool);

#endif /* TOPN_SPOOL_H */
