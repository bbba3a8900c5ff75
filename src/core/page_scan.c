/*
 * page_scan.c
 *		Reads a heap page at a time on behalf of a SeqScan node.
 *
 * The node itself returns the first row of each page.  By then the heap code
 * has chosen and pinned the page, pruned it, checked for serialization
 * conflicts and listed the tuples that our snapshot sees.  We take the rest of
 * that list and move the scan's position to its end.  Snapshots, locks,
 * parallel and synchronized scans and read-ahead thus stay the server's work.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "compat.h"
#include "core/deform.h"
#include "core/page_scan.h"

/* On a page with fewer rows, most cache lines hold nothing that we read. */
#define DENSE_PAGE_ROWS 24
#define LINE_BYTES 64
#define PREFETCH_LINES (BLCKSZ / LINE_BYTES / 3 + 1)

/* A column that is not simply an attribute. */
typedef struct Computed
{
	ExprState *expression;
	BatchColumn *column;
	Form_pg_attribute type;
} Computed;

struct PageScan
{
	ScanState *node;
	Batch *batch;
	Deformer *early;
	Deformer *late;
	List *computed;
	List *filled; /* the columns that page_scan_fill() fills */

	/* The page's rows that passed the filter.  The batch starts at first. */
	int count;
	int first;
	int next;
	HeapTupleHeader tuples[MaxHeapTuplesPerPage];
	OffsetNumber offsets[MaxHeapTuplesPerPage];
	HeapTupleData in_slot;
	Buffer previous_buffer;
	const char *prefetch;
	const char *prefetch_end;
};

static HeapScanDesc
heap_scan(const PageScan *scan)
{
	return (HeapScanDesc) scan->node->ss_currentScanDesc;
}

static bool
can_stand_in(PlanState *node)
{
	Node *outputs = (Node *) node->plan->targetlist;
	TableScanDesc desc;

	if (!IsA(node, SeqScanState) || node->state->es_epq_active != NULL)
		return false;
	desc = ((ScanState *) node)->ss_currentScanDesc;

	/* The outputs of a page's first row are computed twice, by the node and by us. */
	return desc->rs_rd->rd_tableam == GetHeapamTableAmRoutine() &&
		   (desc->rs_flags & SO_ALLOW_PAGEMODE) && desc->rs_nkeys == 0 &&
		   deformer_supports(RelationGetDescr(desc->rs_rd)) && !contain_subplans(outputs) &&
		   !contain_volatile_functions(outputs);
}

static void
add_column(PageScan *scan, Expr *expr, int index, bool early)
{
	PlanState *node = &scan->node->ps;
	BatchColumn *column = &scan->batch->columns[index];

	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	if (!IsA(expr, Var) || ((Var *) expr)->varattno <= 0 ||
		!deformer_add(early ? scan->early : scan->late, ((Var *) expr)->varattno, column))
	{
		Computed *computed = palloc(sizeof(Computed));

		computed->expression = ExecInitExprWithParams(expr, node->state->es_param_list_info);
		computed->column = column;
		computed->type = TupleDescAttr(ExecGetResultType(node), index);
		scan->computed = lappend(scan->computed, computed);
		early = true;
	}
	if (early)
		scan->filled = lappend(scan->filled, column);
}

PageScan *
page_scan_create(PlanState *node, Batch *batch, const Bitmapset *early)
{
	PageScan *scan;
	ListCell *cell;

	if (!can_stand_in(node))
		return NULL;
	scan = palloc0(sizeof(PageScan));
	scan->node = (ScanState *) node;
	scan->batch = batch;
	scan->early = deformer_create(RelationGetDescr(scan->node->ss_currentRelation));
	scan->late = deformer_create(RelationGetDescr(scan->node->ss_currentRelation));
	foreach(cell, node->plan->targetlist)
	{
		int index = foreach_current_index(cell);

		add_column(scan, lfirst_node(TargetEntry, cell)->expr, index, bms_is_member(index, early));
	}
	return scan;
}

/* Makes a tuple of the page the one that the node's expressions see. */
static ExprContext *
present_tuple(PageScan *scan, int position)
{
	HeapScanDesc heap = heap_scan(scan);
	ExprContext *econtext = scan->node->ps.ps_ExprContext;
	OffsetNumber offset = scan->offsets[position];

	scan->in_slot.t_data = scan->tuples[position];
	scan->in_slot.t_len = ItemIdGetLength(PageGetItemId(BufferGetPage(heap->rs_cbuf), offset));
	scan->in_slot.t_tableOid = heap->rs_ctup.t_tableOid;
	ItemPointerSet(&scan->in_slot.t_self, heap->rs_cblock, offset);
	econtext->ecxt_scantuple =
		ExecStoreBufferHeapTuple(&scan->in_slot, scan->node->ss_ScanTupleSlot, heap->rs_cbuf);
	ResetExprContext(econtext);
	return econtext;
}

/* The first row has passed already. */
static void
apply_filter(PageScan *scan)
{
	int passed = 1;

	for (int i = 1; i < scan->count; i++)
	{
		bool passes = ExecQual(scan->node->ps.qual, present_tuple(scan, i));

		CHECK_FOR_INTERRUPTS();
		scan->tuples[passed] = scan->tuples[i];
		scan->offsets[passed] = scan->offsets[i];
		passed += passes;
	}
	InstrCountFiltered1(scan->node, scan->count - passed);
	scan->count = passed;
}

/*
 * A scan of cached pages mostly waits for memory.  A table that was read or
 * written in order lies in consecutive buffers, so while that holds we have the
 * processor fetch the next one.  A wrong guess only wastes the fetch.
 */
static void
choose_page_to_prefetch(PageScan *scan, Buffer buffer)
{
	bool consecutive = buffer == scan->previous_buffer + 1;

	scan->previous_buffer = buffer;
	scan->prefetch = scan->prefetch_end = NULL;
	if (consecutive && buffer > 0 && buffer < NBuffers)
	{
		scan->prefetch = BufferGetBlock(buffer + 1);
		scan->prefetch_end =
			scan->prefetch + (scan->count >= DENSE_PAGE_ROWS ? BLCKSZ : LINE_BYTES);
	}
}

/*
 * Processors drop prefetches that come too many at once, so each of the three
 * steps for a page issues some.  They are marked as used once, which keeps the
 * table from pushing our own data out of the cache.
 */
static inline void
prefetch_some(PageScan *scan)
{
	const char *line = scan->prefetch;

	for (int i = 0; i < PREFETCH_LINES && line != scan->prefetch_end; i++, line += LINE_BYTES)
		__builtin_prefetch(line, 0, 0);
	scan->prefetch = line;
}

int
page_scan_take_page(PageScan *scan)
{
	HeapScanDesc heap = heap_scan(scan);
	Relation table = scan->node->ss_currentRelation;
	Page page = BufferGetPage(heap->rs_cbuf);
	const OffsetNumber *visible = &heap->rs_vistuples[heap->rs_cindex];
	int count = heap->rs_ntuples - heap->rs_cindex;

	prefetch_some(scan);
	for (int i = 0; i < count; i++)
	{
		HeapTupleHeader tuple =
			(HeapTupleHeader) PageGetItem(page, PageGetItemId(page, visible[i]));

		__builtin_prefetch(&tuple->t_hoff, 0, 0);
		scan->tuples[i] = tuple;
	}
	memcpy(scan->offsets, visible, count * sizeof(OffsetNumber));
	scan->count = count;
	scan->next = 0;

	heap->rs_cindex = heap->rs_ntuples - 1;

	choose_page_to_prefetch(scan, heap->rs_cbuf);

	if (pgstat_should_count_relation(table))
		tuples_returned_count(table) += count - 1;
	if (scan->node->ps.qual != NULL)
		apply_filter(scan);
	return scan->count - 1;
}

/* Fills the computed columns of up to count rows, and returns for how many it did. */
static int
compute_columns(PageScan *scan, int count, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Size bytes = 0;
	int row;

	for (row = 0; row < count && bytes < BATCH_COPIED_BYTES; row++)
	{
		ExprContext *econtext = present_tuple(scan, scan->first + row);
		ListCell *cell;

		CHECK_FOR_INTERRUPTS();
		foreach(cell, scan->computed)
		{
			Computed *computed = lfirst(cell);
			bool isnull;
			Datum value = ExecEvalExprSwitchContext(computed->expression, econtext, &isnull);

			bytes += batch_copy_value(computed->column, row, computed->type, value, isnull);
		}
	}
	MemoryContextSwitchTo(caller);
	return row;
}

bool
page_scan_fill(PageScan *scan, MemoryContext context)
{
	int count = Min(scan->count - scan->next, BATCH_ROWS);

	prefetch_some(scan);
	if (count == 0)
		return false;
	scan->first = scan->next;
	if (scan->computed != NIL)
		count = compute_columns(scan, count, context);
	deformer_run(scan->early, &scan->tuples[scan->first], count);
	prefetch_some(scan);
	scan->next += count;
	scan->batch->count = count;
	return true;
}

void
page_scan_keep(PageScan *scan, const Selection *selection)
{
	HeapTupleHeader tuples[BATCH_ROWS];
	ListCell *cell;

	foreach(cell, scan->filled)
		batch_column_keep(lfirst(cell), selection);
	for (int i = 0; i < selection->count; i++)
		tuples[i] = scan->tuples[scan->first + selection->rows[i]];
	deformer_run(scan->late, tuples, selection->count);
}
