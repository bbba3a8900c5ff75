/*
 * page_scan.h
 *		Takes the rows of a sequential scan straight from its heap pages.
 */
#ifndef TOPN_PAGE_SCAN_H
#define TOPN_PAGE_SCAN_H

#include "nodes/execnodes.h"

#include "values/batch.h"

typedef struct PageScan PageScan;

/* In place of an output column: an int8 from which page_scan_fetch() finds the row again. */
#define LOCATOR_COLUMN (-1)

/* The bits of a locator above these are the caller's tag.  Those of one tag sort in page order. */
#define LOCATOR_TAG_SHIFT 48

/* Can we stand in for a node, if these of its output columns, from 0, are wanted? */
extern bool page_scan_supports(PlanState *node, const List *columns);

/*
 * The batch has a column for each element of columns.  Those whose positions are
 * in early are filled for every row, the others perhaps only by page_scan_keep().
 */
extern PageScan *page_scan_create(PlanState *node, const List *columns, const Bitmapset *early,
								  Batch *batch, uint16 tag);

/* Takes over the scan, from the row that the node has just returned. */
extern void page_scan_take_over(PageScan *scan);

/* Computed values go in context.  After false, the node must be rescanned before it runs again. */
extern bool page_scan_fill(PageScan *scan, MemoryContext context);

/* Reduces the batch to some rows, and fills their remaining columns. */
extern void page_scan_keep(PageScan *scan, const Selection *selection);

/* Gives a row as the node would have.  Its page stays pinned until the next, or the release. */
extern TupleTableSlot *page_scan_fetch(PageScan *scan, uint64 locator);
extern void page_scan_release(PageScan *scan);

#endif /* TOPN_PAGE_SCAN_H */
