/*
 * position.c
 *		Reads positions out of the server's scan nodes.
 *
 * The scans do not output a position.  Asking them for ctid would rule out index-only scans, and
 * would not give the root of a HOT chain.  So we look at the state of the scan that a row has just
 * come from.  The planner has made sure that no node between us and that scan holds rows back.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/nbtree.h"
#include "executor/executor.h"
#include "lib/binaryheap.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "storage/bufmgr.h"

#include "scan/position.h"

struct RowFetcher
{
	ScanState **scans; /* by table */
	ScanState *current;
	IndexFetchTableData *fetch;
};

PositionFinder *
position_finder_create(const List *tables)
{
	PositionFinder *finder = palloc(sizeof(PositionFinder));

	Assert(list_length(tables) <= MAX_POSITION_TABLES);
	*finder = (PositionFinder){tables, 0, PG_UINT64_MAX, NULL, CurrentMemoryContext};
	return finder;
}

int
table_number(PositionFinder *finder, Relation table)
{
	int count = list_length(finder->tables);

	for (int tried = 0; tried < count; tried++, finder->table = (finder->table + 1) % count)
		if (list_nth_oid(finder->tables, finder->table) == RelationGetRelid(table))
			return finder->table;
	elog(ERROR, "table \"%s\" was not expected in this scan", RelationGetRelationName(table));
}

uint64
tuple_position(PositionFinder *finder, int table, Buffer buffer, const HeapTupleHeaderData *tuple,
			   OffsetNumber line)
{
	uint64 page = make_position(table, BufferGetBlockNumber(buffer), 0);

	if (!HeapTupleHeaderIsHeapOnly(tuple))
		return page | line;
	if (finder->mapped_page != page)
	{
		if (finder->roots == NULL)
			finder->roots =
				MemoryContextAlloc(finder->context, MaxHeapTuplesPerPage * sizeof(OffsetNumber));
		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		heap_get_root_tuples(BufferGetPage(buffer), finder->roots);
		LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
		finder->mapped_page = page;
	}
	return page | (OffsetNumberIsValid(finder->roots[line - 1]) ? finder->roots[line - 1] : line);
}

static uint64
scan_position(PositionFinder *finder, ScanState *scan)
{
	int table = table_number(finder, scan->ss_currentRelation);
	IndexScanDesc index = IsA(scan, IndexScanState) ? ((IndexScanState *) scan)->iss_ScanDesc
						  : IsA(scan, IndexOnlyScanState)
							  ? ((IndexOnlyScanState *) scan)->ioss_ScanDesc
							  : NULL;
	const BufferHeapTupleTableSlot *slot = (BufferHeapTupleTableSlot *) scan->ss_ScanTupleSlot;

	/* B-tree still has the entry, which points to the root. */
	if (index != NULL && index->indexRelation->rd_rel->relam == BTREE_AM_OID)
	{
		const BTScanPosData *page = &((BTScanOpaque) index->opaque)->currPos;

		return tid_position(table, &page->items[page->itemIndex].heapTid);
	}
	if (IsA(scan, IndexOnlyScanState))
		return tid_position(table, &index->xs_heaptid);

	/* A bitmap scan may not look at a row of which it needs no column. */
	Assert(TTS_IS_BUFFERTUPLE(scan->ss_ScanTupleSlot));
	if (!BufferIsValid(slot->buffer))
		return tid_position(table, &slot->base.base.tts_tid);
	return tuple_position(finder, table, slot->buffer, slot->base.tuple->t_data,
						  ItemPointerGetOffsetNumber(&slot->base.tuple->t_self));
}

uint64
current_position(PositionFinder *finder, PlanState *node)
{
	for (;;)
		switch (nodeTag(node))
		{
			case T_AppendState:
				node = ((AppendState *) node)->appendplans[((AppendState *) node)->as_whichplan];
				break;
			case T_MergeAppendState:
				node = ((MergeAppendState *) node)
						   ->mergeplans[DatumGetInt32(
							   binaryheap_first(((MergeAppendState *) node)->ms_heap))];
				break;
			case T_ResultState:
				node = outerPlanState(node);
				break;
			case T_SeqScanState:
			case T_SampleScanState:
			case T_IndexScanState:
			case T_IndexOnlyScanState:
			case T_BitmapHeapScanState:
			case T_TidScanState:
			case T_TidRangeScanState:
				return scan_position(finder, (ScanState *) node);
			default:
				elog(ERROR, "cannot find a row's position below a node of type %d",
					 (int) nodeTag(node));
		}
}

RowFetcher *
row_fetcher_create(PlanState *node, const List *tables)
{
	PositionFinder *finder = position_finder_create(tables);
	RowFetcher *fetcher = palloc0(sizeof(RowFetcher));
	bool is_append = IsA(node, AppendState);

	fetcher->scans = palloc0(list_length(tables) * sizeof(ScanState *));
	for (int i = 0; i < (is_append ? ((AppendState *) node)->as_nplans : 1); i++)
	{
		ScanState *scan = (ScanState *) (is_append ? ((AppendState *) node)->appendplans[i] : node);
		Node *outputs = (Node *) scan->ps.plan->targetlist;

		/* The outputs of some rows are computed twice, and those of others not at all. */
		if (!IsA(scan, SeqScanState) || contain_volatile_functions(outputs) ||
			contain_subplans(outputs) || node->state->es_epq_active != NULL)
			return NULL;
		fetcher->scans[table_number(finder, scan->ss_currentRelation)] = scan;
	}
	return fetcher;
}

void
row_fetcher_release(RowFetcher *fetcher)
{
	if (fetcher->current == NULL)
		return;
	ExecClearTuple(fetcher->current->ss_ScanTupleSlot);
	table_index_fetch_end(fetcher->fetch);
	fetcher->current = NULL;
}

/* A row version that our snapshot sees stays in its chain for as long as the snapshot lasts. */
TupleTableSlot *
row_fetcher_fetch(RowFetcher *fetcher, uint64 position)
{
	ScanState *scan = fetcher->scans[position_table(position)];
	bool call_again = false;
	ItemPointerData tid;

	if (scan != fetcher->current)
	{
		row_fetcher_release(fetcher);
		fetcher->fetch = table_index_fetch_begin(scan->ss_currentRelation);
		fetcher->current = scan;
	}
	ItemPointerSet(&tid, (BlockNumber) (position >> POSITION_LINE_BITS),
				   position & ((1 << POSITION_LINE_BITS) - 1));
	if (!table_index_fetch_tuple(fetcher->fetch, &tid, scan->ps.state->es_snapshot,
								 scan->ss_ScanTupleSlot, &call_again, NULL))
		elog(ERROR, "could not fetch a row of \"%s\" again",
			 RelationGetRelationName(scan->ss_currentRelation));
	if (scan->ps.ps_ProjInfo == NULL)
		return scan->ss_ScanTupleSlot;
	ResetExprContext(scan->ps.ps_ExprContext);
	scan->ps.ps_ExprContext->ecxt_scantuple = scan->ss_ScanTupleSlot;
	return ExecProject(scan->ps.ps_ProjInfo);
}
