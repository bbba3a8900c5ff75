/*
 * page_scan.c
 *		Reads a heap page at a time on behalf of a SeqScan node.
 *
 * We ask the node's heap scan for one tuple of each page.  By then the heap code
 * has chosen and pinned the page, pruned it, checked for serialization
 * conflicts and listed the tuples that our snapshot sees.  We take the rest of
 * that list and move the scan's position to its end.  Snapshots, locks,
 * parallel and synchronized scans and read-ahead thus stay the server's work.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "scan/page_scan.h"
#include "values/relabel.h"
#include "scan/tuple_view.h"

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

/* A column that needs no look at the tuple: a constant, ctid, tableoid, or with no expr a locator.
 */
typedef struct Supplied
{
	const Expr *expr;
	BatchColumn *column;
} Supplied;

struct PageScan
{
	ScanState *node;
	HeapScanDesc heap;
	uint64 tag;
	ExprState *filter;
	TupleView *filter_view;

	/* The columns of the batch */
	Batch *batch;
	Deformer *early;
	Deformer *late;
	List *computed;
	TupleView *computed_view;
	List *early_supplied;
	List *late_supplied;
	List *filled; /* those that page_scan_fill() fills */

	/* The page's rows that passed the filter.  The batch starts at first. */
	int count;
	int first;
	int next;
	HeapTupleHeader tuples[MaxHeapTuplesPerPage];
	OffsetNumber offsets[MaxHeapTuplesPerPage];
	ItemPointerData ctids[MaxHeapTuplesPerPage + 1]; /* by offset */

	Buffer previous_buffer;
	const char *prefetch;
	const char *prefetch_end;
};

/* NULL for the locator. */
static Expr *
output_expr(const PlanState *node, int column)
{
	if (column == LOCATOR_COLUMN)
		return NULL;
	return strip_relabeling(list_nth_node(TargetEntry, node->plan->targetlist, column)->expr);
}

static bool
is_system_column(const Expr *expr, AttrNumber attno)
{
	return IsA(expr, Var) && ((const Var *) expr)->varattno == attno;
}

static bool
is_supplied(const Expr *expr)
{
	return expr == NULL || IsA(expr, Const) ||
		   is_system_column(expr, SelfItemPointerAttributeNumber) ||
		   is_system_column(expr, TableOidAttributeNumber);
}

bool
page_scan_supports(PlanState *node, const List *columns)
{
	Relation table = IsA(node, SeqScanState) ? ((ScanState *) node)->ss_currentRelation : NULL;
	ListCell *cell;

	/* Only with an MVCC snapshot does the heap code list a page's tuples. */
	if (table == NULL || table->rd_tableam != GetHeapamTableAmRoutine() ||
		!IsMVCCSnapshot(node->state->es_snapshot) || node->state->es_epq_active != NULL ||
		!deformer_supports(RelationGetDescr(table)) ||
		!tuple_view_supports((Node *) node->plan->qual))
		return false;
	foreach(cell, columns)
	{
		Expr *expr = output_expr(node, lfirst_int(cell));

		if (!is_supplied(expr) && !tuple_view_supports((Node *) expr))
			return false;
	}

	/* We compute the outputs of some rows twice, and of others not at all. */
	return !contain_volatile_functions((Node *) node->plan->targetlist) &&
		   !contain_subplans((Node *) node->plan->targetlist);
}

static void
add_column(PageScan *scan, int output, BatchColumn *column, bool early)
{
	PlanState *node = &scan->node->ps;
	Expr *expr = output_expr(node, output);

	if (is_supplied(expr))
	{
		Supplied *supplied = palloc(sizeof(Supplied));

		*supplied = (Supplied){expr, column};
		if (early)
			scan->early_supplied = lappend(scan->early_supplied, supplied);
		else
			scan->late_supplied = lappend(scan->late_supplied, supplied);
	}
	else if (!IsA(expr, Var) ||
			 !deformer_add(early ? scan->early : scan->late, ((Var *) expr)->varattno, column))
	{
		Computed *computed = palloc(sizeof(Computed));

		computed->expression = ExecInitExprWithParams(expr, node->state->es_param_list_info);
		computed->column = column;
		computed->type = TupleDescAttr(ExecGetResultType(node), output);
		scan->computed = lappend(scan->computed, computed);
		early = true;
	}
	if (early)
		scan->filled = lappend(scan->filled, column);
}

PageScan *
page_scan_create(PlanState *node, const List *columns, const Bitmapset *early, Batch *batch,
				 uint16 tag)
{
	PageScan *scan = palloc0(sizeof(PageScan));
	List *computed_exprs = NIL;
	ListCell *cell;

	scan->node = (ScanState *) node;
	scan->tag = (uint64) tag << LOCATOR_TAG_SHIFT;
	scan->batch = batch;
	scan->early = deformer_create(RelationGetDescr(scan->node->ss_currentRelation));
	scan->late = deformer_create(RelationGetDescr(scan->node->ss_currentRelation));
	foreach(cell, columns)
	{
		int position = foreach_current_index(cell);

		add_column(scan, lfirst_int(cell), &batch->columns[position],
				   bms_is_member(position, early));
	}
	foreach(cell, scan->computed)
		computed_exprs = lappend(computed_exprs, ((Computed *) lfirst(cell))->expression->expr);
	if (computed_exprs != NIL)
		scan->computed_view = tuple_view_create(scan->node, (Node *) computed_exprs);
	if (node->plan->qual != NIL)
	{
		scan->filter = ExecInitQual(node->plan->qual, NULL);
		scan->filter_view = tuple_view_create(scan->node, (Node *) node->plan->qual);
	}
	return scan;
}

/* Leaves the page's first few rows alone, which have passed already. */
static void
apply_filter(PageScan *scan, int passed)
{
	MemoryContext caller =
		MemoryContextSwitchTo(scan->filter_view->econtext->ecxt_per_tuple_memory);

	for (int first = passed; first < scan->count; first += BATCH_ROWS)
	{
		int count = Min(scan->count - first, BATCH_ROWS);

		deformer_run(scan->filter_view->deformer, &scan->tuples[first], count);
		for (int i = 0; i < count; i++)
		{
			bool isnull;
			Datum passes =
				ExecEvalExpr(scan->filter, tuple_view_row(scan->filter_view, i), &isnull);

			CHECK_FOR_INTERRUPTS();
			scan->tuples[passed] = scan->tuples[first + i];
			scan->offsets[passed] = scan->offsets[first + i];
			passed += DatumGetBool(passes);
		}
	}
	MemoryContextSwitchTo(caller);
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

/* Takes the heap scan's current tuple and the rest of its page. */
static void
take_page(PageScan *scan, int passed)
{
	HeapScanDesc heap = scan->heap;
	Relation table = scan->node->ss_currentRelation;
	Page page = BufferGetPage(heap->rs_cbuf);
	const OffsetNumber *visible = &heap->rs_vistuples[heap->rs_cindex];
	int count = (int) (heap->rs_ntuples - heap->rs_cindex);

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
	if (pgstat_should_count_relation(table))
		tuples_returned_count(table) += count - 1;

	choose_page_to_prefetch(scan, heap->rs_cbuf);
	prefetch_some(scan);
	if (scan->filter != NULL)
		apply_filter(scan, passed);
}

void
page_scan_release(PageScan *scan)
{
	ExecClearTuple(scan->node->ss_ScanTupleSlot);
}

void
page_scan_take_over(PageScan *scan)
{
	scan->heap = (HeapScanDesc) scan->node->ss_currentScanDesc;
	page_scan_release(scan);
	take_page(scan, 1);
}

/* Fills the computed columns of up to count rows, and returns for how many it did. */
static int
fill_computed(PageScan *scan, int count, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Size bytes = 0;
	int row;

	deformer_run(scan->computed_view->deformer, &scan->tuples[scan->first], count);
	for (row = 0; row < count && bytes < BATCH_COPIED_BYTES; row++)
	{
		ExprContext *econtext = tuple_view_row(scan->computed_view, row);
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

static inline Datum
supplied_value(PageScan *scan, const Expr *expr, OffsetNumber offset)
{
	if (expr == NULL)
		return UInt64GetDatum(scan->tag | (uint64) scan->heap->rs_cblock << 16 | offset);
	if (IsA(expr, Const))
		return ((const Const *) expr)->constvalue;
	if (is_system_column(expr, TableOidAttributeNumber))
		return ObjectIdGetDatum(RelationGetRelid(scan->node->ss_currentRelation));
	ItemPointerSet(&scan->ctids[offset], scan->heap->rs_cblock, offset);
	return PointerGetDatum(&scan->ctids[offset]);
}

static void
fill_supplied(PageScan *scan, const List *columns, const OffsetNumber *offsets, int count)
{
	ListCell *cell;

	foreach(cell, columns)
	{
		const Expr *expr = ((Supplied *) lfirst(cell))->expr;
		BatchColumn *column = ((Supplied *) lfirst(cell))->column;

		memset(column->isnull,
			   expr != NULL && IsA(expr, Const) && ((const Const *) expr)->constisnull, count);
		for (int i = 0; i < count; i++)
			column->values[i] = supplied_value(scan, expr, offsets[i]);
	}
}

bool
page_scan_fill(PageScan *scan, MemoryContext context)
{
	int count;

	while (scan->next == scan->count)
	{
		CHECK_FOR_INTERRUPTS();
		prefetch_some(scan);
		if (heap_getnext(&scan->heap->rs_base, ForwardScanDirection) == NULL)
			return false;
		take_page(scan, 0);
	}
	scan->first = scan->next;
	count = Min(scan->count - scan->first, BATCH_ROWS);
	if (scan->computed != NIL)
		count = fill_computed(scan, count, context);
	fill_supplied(scan, scan->early_supplied, &scan->offsets[scan->first], count);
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
	OffsetNumber offsets[BATCH_ROWS];
	ListCell *cell;

	foreach(cell, scan->filled)
		batch_column_keep(lfirst(cell), selection);
	for (int i = 0; i < selection->count; i++)
	{
		tuples[i] = scan->tuples[scan->first + selection->rows[i]];
		offsets[i] = scan->offsets[scan->first + selection->rows[i]];
	}
	fill_supplied(scan, scan->late_supplied, offsets, selection->count);
	deformer_run(scan->late, tuples, selection->count);
}

/* A row version that our snapshot sees stays where it is for as long as the snapshot lasts. */
TupleTableSlot *
page_scan_fetch(PageScan *scan, uint64 locator)
{
	ScanState *node = scan->node;
	ItemPointerData tid;

	ItemPointerSet(&tid, (BlockNumber) (locator >> 16), (OffsetNumber) locator);
	if (!table_tuple_fetch_row_version(node->ss_currentRelation, &tid, node->ps.state->es_snapshot,
									   node->ss_ScanTupleSlot))
		elog(ERROR, "could not fetch a row of \"%s\" again",
			 RelationGetRelationName(node->ss_currentRelation));
	if (node->ps.ps_ProjInfo == NULL)
		return node->ss_ScanTupleSlot;
	ResetExprContext(node->ps.ps_ExprContext);
	node->ps.ps_ExprContext->ecxt_scantuple = node->ss_ScanTupleSlot;
	return ExecProject(node->ps.ps_ProjInfo);
}
