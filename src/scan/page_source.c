/*
 * page_source.c
 *		Reads a heap page at a time on behalf of a SeqScan node.
 *
 * We ask the node's heap scan for one tuple of each page.  By then the heap code has chosen and
 * pinned the page, pruned it, checked for serialization conflicts and listed the tuples that our
 * snapshot sees.  We take the rest of that list and move the scan's position to its end.
 * Snapshots, locks, parallel and synchronized scans and read-ahead thus stay the server's work.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/snapmgr.h"

#include "scan/deform.h"
#include "scan/source.h"

/* On a page with fewer rows, most cache lines hold nothing that we read. */
#define DENSE_PAGE_ROWS 24
#define PREFETCH_LINES (BLCKSZ / LINE_BYTES / 3 + 1)

typedef struct PageSource
{
	Source source;
	ScanState *node;
	HeapScanDesc heap;
	int natts;
	int nattributes; /* the used columns that are not system columns */
	int table;		 /* its number in positions */
	int nstages;
	Deformer **deformers; /* by stage; NULL until the first rows */

	/* The visible tuples of the page.  Those before next have been given. */
	const OffsetNumber *visible;
	int count;
	int next;

	/* The rows of the batch */
	HeapTupleHeader *tuples;
	OffsetNumber *lines;
	ItemPointerData *ctids;

	Buffer previous_buffer;
	const char *prefetch;
	const char *prefetch_end;
} PageSource;

bool
page_source_supports(PlanState *node)
{
	Relation table = IsA(node, SeqScanState) ? ((ScanState *) node)->ss_currentRelation : NULL;

	/* Only with an MVCC snapshot does the heap code list a page's tuples. */
	return table != NULL && table->rd_tableam == GetHeapamTableAmRoutine() &&
		   node->state->es_snapshot != NULL && IsMVCCSnapshot(node->state->es_snapshot) &&
		   deformer_supports(RelationGetDescr(table));
}

/* This waits for the first rows, since most partitions of a table may never be read. */
static void
prepare(PageSource *scan)
{
	Source *source = &scan->source;
	Relation table = scan->node->ss_currentRelation;
	MemoryContext caller = MemoryContextSwitchTo(source->context);

	scan->tuples = palloc(BATCH_ROWS * sizeof(HeapTupleHeader));
	scan->lines = palloc(BATCH_ROWS * sizeof(OffsetNumber));
	if (source->stages[scan->natts] != NEVER_LOADED)
		scan->ctids = palloc(BATCH_ROWS * sizeof(ItemPointerData));
	if (source->stages[source_position_column(source)] != NEVER_LOADED)
		scan->table = table_number(source->settings->positions, table);

	for (int u = 0; u < source->nused; u++)
	{
		source_use_own(source, u);
		scan->nstages = Max(scan->nstages, source->stages[source->used[u]] + 1);
		scan->nattributes += source->used[u] < scan->natts;
	}
	scan->deformers = palloc0((scan->nstages + 1) * sizeof(Deformer *));
	for (int u = 0; u < scan->nattributes; u++)
	{
		Deformer **deformer = &scan->deformers[source->stages[source->used[u]]];

		if (*deformer == NULL)
			*deformer = deformer_create(RelationGetDescr(table));
		deformer_add(*deformer, (AttrNumber) (source->used[u] + 1), &source->own[u]);
	}

	/* In a parallel plan, the node has begun its scan already. */
	if (scan->node->ss_currentScanDesc == NULL)
		scan->node->ss_currentScanDesc =
			table_beginscan(table, scan->node->ps.state->es_snapshot, 0, NULL);
	MemoryContextSwitchTo(caller);
}

/*
 * A scan of cached pages mostly waits for memory.  A table that was read or
 * written in order lies in consecutive buffers, so while that holds we have the
 * processor fetch the next one.  A wrong guess only wastes the fetch.
 */
static void
choose_page_to_prefetch(PageSource *scan, Buffer buffer)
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
prefetch_some(PageSource *scan)
{
	const char *line = scan->prefetch;

	for (int i = 0; i < PREFETCH_LINES && line != scan->prefetch_end; i++, line += LINE_BYTES)
		__builtin_prefetch(line, 0, 0);
	scan->prefetch = line;
}

/* Moves to the next page that has visible tuples.  Returns false if there is none. */
static bool
take_page(PageSource *scan)
{
	HeapScanDesc heap = scan->heap = (HeapScanDesc) scan->node->ss_currentScanDesc;
	Relation table = scan->node->ss_currentRelation;

	prefetch_some(scan);
	if (heap_getnext(&heap->rs_base, ForwardScanDirection) == NULL)
		return false;
	Assert(heap->rs_cindex == 0 && (heap->rs_base.rs_flags & SO_ALLOW_PAGEMODE));
	scan->visible = heap->rs_vistuples;
	scan->count = (int) heap->rs_ntuples;
	scan->next = 0;
	heap->rs_cindex = heap->rs_ntuples - 1;
	if (pgstat_should_count_relation(table))
		tuples_returned_count(table) += scan->count - 1;
	choose_page_to_prefetch(scan, heap->rs_cbuf);
	return true;
}

static void
load_positions(PageSource *scan, Datum *positions, int count)
{
	const uint64 page = make_position(scan->table, scan->heap->rs_cblock, 0);
	uint16 flags = 0;

	for (int i = 0; i < count; i++)
	{
		positions[i] = page | scan->lines[i];
		flags |= scan->tuples[i]->t_infomask2;
	}
	for (int i = 0; i < count && (flags & HEAP_ONLY_TUPLE); i++)
		positions[i] = tuple_position(scan->source.settings->positions, scan->table,
									  scan->heap->rs_cbuf, scan->tuples[i], scan->lines[i]);
}

static void
load_system_column(PageSource *scan, int column, Datum *values, int count)
{
	if (column == source_position_column(&scan->source))
		load_positions(scan, values, count);
	else if (column == scan->natts)
		for (int i = 0; i < count; i++)
		{
			ItemPointerSet(&scan->ctids[i], scan->heap->rs_cblock, scan->lines[i]);
			values[i] = PointerGetDatum(&scan->ctids[i]);
		}
	else
		for (int i = 0; i < count; i++)
			values[i] = ObjectIdGetDatum(RelationGetRelid(scan->node->ss_currentRelation));
}

static inline void
load_stage(PageSource *scan, int count)
{
	Source *source = &scan->source;

	if (source->stage < scan->nstages && scan->deformers[source->stage] != NULL)
		deformer_run(scan->deformers[source->stage], scan->tuples, count);
	for (int u = scan->nattributes; u < source->nused; u++)
		if (source->stages[source->used[u]] == source->stage)
			load_system_column(scan, source->used[u], source->own[u].values, count);
}

static bool
page_source_next(Source *source)
{
	PageSource *scan = (PageSource *) source;
	const OffsetNumber *lines;
	HeapTupleHeader *tuples;
	Page page;
	int count;

	if (unlikely(scan->deformers == NULL))
		prepare(scan);
	if (scan->next == scan->count && !take_page(scan))
		return false;

	page = BufferGetPage(scan->heap->rs_cbuf);
	lines = &scan->visible[scan->next];
	tuples = scan->tuples;
	count = Min(scan->count - scan->next, source->settings->max_rows);
	for (int i = 0; i < count; i++)
	{
		tuples[i] = (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, lines[i]));
		__builtin_prefetch(&tuples[i]->t_hoff, 0, 0);
	}
	memcpy(scan->lines, lines, count * sizeof(OffsetNumber));
	scan->next += count;
	source->batch.count = count;
	prefetch_some(scan);
	load_stage(scan, count);
	prefetch_some(scan);
	return true;
}

static void
page_source_narrow(Source *source, const Selection *selection)
{
	PageSource *scan = (PageSource *) source;

	if (selection != NULL)
	{
		for (int u = 0; u < source->nused; u++)
			if (source->stages[source->used[u]] < source->stage)
				column_select(source->own[u], source->own[u], selection);
		for (int i = 0; i < selection->count; i++)
		{
			scan->tuples[i] = scan->tuples[selection->rows[i]];
			scan->lines[i] = scan->lines[selection->rows[i]];
		}
	}
	load_stage(scan, selection != NULL ? selection->count : source->batch.count);
}

static void
page_source_restart(Source *source)
{
	((PageSource *) source)->count = ((PageSource *) source)->next = 0;
}

Source *
page_source_create(ScanState *node, const int *stages, SourceSettings *settings)
{
	int natts = RelationGetDescr(node->ss_currentRelation)->natts;
	PageSource *scan =
		source_create(sizeof(PageSource), natts + PAGE_SYSTEM_COLUMNS, stages, settings);

	scan->source.next = page_source_next;
	scan->source.narrow = page_source_narrow;
	scan->source.restart = page_source_restart;
	scan->node = node;
	scan->natts = natts;
	return &scan->source;
}
