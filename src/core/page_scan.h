/*
 * page_scan.h
 *		Takes the rows of a sequential scan straight from its heap pages.
 */
#ifndef TOPN_PAGE_SCAN_H
#define TOPN_PAGE_SCAN_H

#include "nodes/execnodes.h"

#include "core/batch.h"

typedef struct PageScan PageScan;

/*
 * node has just returned a row.  Returns NULL unless it is a scan that we can
 * stand in for.  Columns in early are filled for every row, the others perhaps
 * only by page_scan_keep().
 */
extern PageScan *page_scan_create(PlanState *node, Batch *batch, const Bitmapset *early);

/*
 * Takes over the row that the node has just returned, and the rest of its page.
 * Returns the number of rows that the node has thus been spared returning.
 */
extern int page_scan_take_page(PageScan *scan);

/* Fills the batch from the page, if it has rows left.  Computed values go in context. */
extern bool page_scan_fill(PageScan *scan, MemoryContext context);

/* Reduces the batch to some rows, and fills their remaining columns. */
extern void page_scan_keep(PageScan *scan, const Selection *selection);

#endif /* TOPN_PAGE_SCAN_H */
