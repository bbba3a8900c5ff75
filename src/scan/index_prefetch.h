/*
 * index_prefetch.h
 *		Has the processor fetch the table rows of several index entries at once.
 */
#ifndef TOPN_INDEX_PREFETCH_H
#define TOPN_INDEX_PREFETCH_H

#include "access/relscan.h"
#include "access/sdir.h"

/* For the current entry of a B-tree scan and those after it on its page, up to count in all. */
extern void prefetch_table_rows(IndexScanDesc scan, ScanDirection direction, int count);

#endif /* TOPN_INDEX_PREFETCH_H */
