/*
 * index_cursor.h
 *		Walks the B-tree of an Index Scan or Index Only Scan node, under keys of our own.
 *
 * The node itself never runs.  It supplies the index, its conditions, its filter and its
 * projection, and EXPLAIN shows what we read as its work.  Moving and comparing need only the
 * index.  The table is visited for just the entries that the caller asks to fetch.
 */
#ifndef TOPN_INDEX_CURSOR_H
#define TOPN_INDEX_CURSOR_H

#include "access/skey.h"
#include "catalog/pg_opfamily.h"
#include "nodes/execnodes.h"

/* Does each value of one type equal at most one value of an index column?  Not so for times. */
static inline bool
index_equality_is_exact(Oid family, Oid column_type, Oid value_type)
{
	return value_type == column_type || family == INTEGER_BTREE_FAM_OID;
}

/* The node, with its conditions.  Columns count from 0. */
typedef struct SteeredScan SteeredScan;

/* One place in the index.  A scan can have several. */
typedef struct IndexCursor IndexCursor;

/* The key columns of an index entry. */
typedef struct IndexEntry
{
	NullableDatum values[INDEX_MAX_KEYS];
	ItemPointerData tid;
	char *copy; /* what the values point into, if the entry has been saved */
	Size capacity;
} IndexEntry;

/* Conditions on one column.  Less and greater mean earlier and later in the index. */
typedef enum ColumnTest
{
	COLUMN_EQUAL, /* or NULL, if the value is */
	COLUMN_BEFORE,
	COLUMN_AFTER,
	COLUMN_NULL,
	COLUMN_NOT_NULL
} ColumnTest;

/* The entries that equal a model on the columns before some column, and pass a test on that. */
typedef struct IndexRange
{
	const IndexEntry *model;
	int column; /* -1 for all entries */
	ColumnTest test;
} IndexRange;

extern SteeredScan *steered_scan_create(PlanState *node);

/*
 * A scan with a condition "column = ANY (array)" is run as one pass for each element, and any other
 * scan as a single pass.  steered_scan_start() computes the conditions' values and orders the
 * passes.  steered_scan_next_pass() begins each one, and returns false if none is left.
 */
extern void steered_scan_start(SteeredScan *scan, ScanDirection direction);
extern bool steered_scan_next_pass(SteeredScan *scan);

/* Releases what the cursors have pinned. */
extern void steered_scan_stop(SteeredScan *scan);

extern int steered_scan_columns(const SteeredScan *scan);

/* Do the scan's own conditions leave a column a single value in each pass? */
extern bool steered_scan_pins(const SteeredScan *scan, int column);

/* Do a column's NULLs come before its values, in a direction? */
extern bool steered_scan_nulls_first(const SteeredScan *scan, int column, ScanDirection direction);

/* Does an entry meet the scan's conditions on the columns from some column on? */
extern bool steered_scan_accepts(SteeredScan *scan, const IndexEntry *entry, int column);

/* Negative if a comes before b in a column of the index. */
extern int steered_scan_compare(SteeredScan *scan, int column, NullableDatum a, NullableDatum b);

/* Are two entries equal on the columns from first up to end? */
extern bool steered_scan_equal(SteeredScan *scan, const IndexEntry *a, const IndexEntry *b,
							   int first, int end);

/* Copies the first count columns of an entry, which is otherwise valid until its cursor moves. */
extern void steered_scan_save(SteeredScan *scan, IndexEntry *to, const IndexEntry *from, int count);

/* The cursor's entries will have their first ncolumns columns. */
extern IndexCursor *index_cursor_create(SteeredScan *scan, int ncolumns);

/*
 * Prepares to walk a range.  The scan's own conditions apply too, but only on the first
 * nconditioned columns.  The model must stay as it is until the next seek.
 *
 * A limit other than 0 makes the seek faster.  The cursor may then be cut off after any entry, and
 * gives no more than that many.
 */
extern void index_cursor_seek(IndexCursor *cursor, IndexRange range, int nconditioned,
							  ScanDirection direction, int limit);

/* Gives the next entry, which need not be visible, or NULL at the end of the range. */
extern const IndexEntry *index_cursor_next(IndexCursor *cursor);

/* May the cursor be cut off before the end of its range, and was its last NULL due to that? */
extern bool index_cursor_is_limited(const IndexCursor *cursor);
extern bool index_cursor_is_cut_off(const IndexCursor *cursor);

/*
 * Gives the node's output for the current entry, or NULL if its row is invisible or filtered out.
 */
extern TupleTableSlot *index_cursor_fetch(IndexCursor *cursor, bool *visited_table);

/* Says that the rows of some entries, from the current one on, will be fetched. */
extern void index_cursor_prefetch(IndexCursor *cursor, int count);

#endif /* TOPN_INDEX_CURSOR_H */
