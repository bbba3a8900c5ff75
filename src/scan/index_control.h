/*
 * index_control.h
 *		Steers an Index Scan or Index Only Scan node by adding to its scan keys.
 */
#ifndef TOPN_INDEX_CONTROL_H
#define TOPN_INDEX_CONTROL_H

#include "access/skey.h"
#include "nodes/execnodes.h"

typedef struct IndexControl IndexControl;

/* Columns count from 0.  Keys are added, and peeking reads, only on the first ncolumns. */
extern IndexControl *index_control_create(PlanState *scan, int ncolumns);

/* Gives the node its own keys back.  To be called before it is rescanned or ended. */
extern void index_control_release(IndexControl *control);

/*
 * A scan with a condition "column = ANY (array)" is run as one pass for each
 * element, and any other scan as a single pass.  This starts the next pass, or
 * after a release the first, and returns false if none is left.
 */
extern bool index_control_next_pass(IndexControl *control);

/* Do the scan's own conditions leave a column a single value in each pass? */
extern bool index_control_is_pinned(const IndexControl *control, int column);

/* Does the scan have conditions on this column or a later one? */
extern bool index_control_has_keys_from(const IndexControl *control, int column);

/* Do a column's NULLs come before its values, in the direction of the scan? */
extern bool index_control_nulls_first(const IndexControl *control, int column);

/* Conditions on one column. */
typedef enum Condition
{
	CONDITION_EQUAL,
	CONDITION_BEYOND, /* later in the direction of the scan, and not NULL */
	CONDITION_NULL,
	CONDITION_NOT_NULL
} Condition;

extern ScanKeyData index_control_key(IndexControl *control, int column, Condition condition,
									 Datum value);

/* Restarts the pass with further keys: one for each of the first count columns. */
extern void index_control_seek(IndexControl *control, const ScanKeyData *keys, int count);

/*
 * Gives the leading columns of the first index entry under such keys, and those
 * of the scan's own that are on its first nown columns.  The entry need not be
 * visible.  Returns false if there is none.
 */
extern bool index_control_peek(IndexControl *control, const ScanKeyData *keys, int count, int nown,
							   Datum *values, bool *isnull);

#endif /* TOPN_INDEX_CONTROL_H */
