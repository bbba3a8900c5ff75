/*
 * index_prefetch.c
 *		Overlaps the cache misses of the rows that a descent has found.
 *
 * The best rows of a group lie anywhere in the table, and fetching each waits for its page's
 * header, its line pointer and its tuple in turn.  We ask for all the headers, and then for all the
 * tuples.  No page is pinned, so what we read there may be stale.  That only wastes the prefetch.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "storage/bufmgr.h"

#include "scan/index_prefetch.h"

#define MAX_PREFETCHED_ROWS 8

void
prefetch_table_rows(IndexScanDesc scan, ScanDirection direction, int count)
{
	const BTScanPosData *found = &((BTScanOpaque) scan->opaque)->currPos;
	const int step = ScanDirectionIsForward(direction) ? 1 : -1;
	Page pages[MAX_PREFETCHED_ROWS];
	ItemId lines[MAX_PREFETCHED_ROWS];
	int ncached = 0;

	count = Min(count, MAX_PREFETCHED_ROWS);
	for (int i = found->itemIndex; count > 0 && i >= found->firstItem && i <= found->lastItem;
		 i += step, count--)
	{
		const ItemPointerData *tid = &found->items[i].heapTid;
		Buffer buffer =
			PrefetchBuffer(scan->heapRelation, MAIN_FORKNUM, ItemPointerGetBlockNumber(tid))
				.recent_buffer;

		if (!BufferIsValid(buffer))
			continue;
		pages[ncached] = BufferGetPage(buffer);
		lines[ncached] = PageGetItemId(pages[ncached], ItemPointerGetOffsetNumber(tid));
		__builtin_prefetch(pages[ncached]);
		__builtin_prefetch(lines[ncached++]);
	}
	for (int i = 0; i < ncached; i++)
		__builtin_prefetch(pages[i] + ItemIdGetOffset(lines[i]));
}
