/*
 * reader.c
 *		Chooses between heap pages and slots.
 *
 * We pull a row from the input in the usual way.  If it came from a sequential
 * scan, directly or through an Append, a PageScan takes over that scan.  Any
 * other row is copied from its slot.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"

#include "compat.h"
#include "scan/reader.h"

/* With more by-reference columns than this, copying costs more than batching saves. */
#define MAX_COPIED_COLUMNS 3

/* The input, or one child of an Append. */
typedef struct Source
{
	PlanState *node;
	bool examined;
	PageScan *pages; /* NULL if its rows come through slots */
} Source;

struct Reader
{
	PlanState *input;
	const List *columns;
	const Bitmapset *early;
	Source *sources;
	int slot_rows; /* how many rows from slots make a batch */

	Batch batch;
	MemoryContext batch_context;
	Source *taken_over; /* where batches now come from, if from pages */
	PageScan *fetched;	/* holds the row fetched last */
	bool done;
};

/* Only without asynchronous children does an Append say whose row it has returned. */
static AppendState *
as_append(PlanState *input)
{
	return IsA(input, AppendState) && ((AppendState *) input)->as_nasyncplans == 0
			   ? (AppendState *) input
			   : NULL;
}

static int
count_sources(PlanState *input)
{
	return as_append(input) ? as_append(input)->as_nplans : 1;
}

static PlanState *
source_node(PlanState *input, int index)
{
	return as_append(input) ? as_append(input)->appendplans[index] : input;
}

static Source *
current_source(const Reader *reader)
{
	return &reader->sources[as_append(reader->input) ? as_append(reader->input)->as_whichplan : 0];
}

bool
reader_can_locate(PlanState *input, const List *columns)
{
	for (int i = 0; i < count_sources(input); i++)
		if (!page_scan_supports(source_node(input, i), columns))
			return false;
	return count_sources(input) <= PG_UINT16_MAX;
}

List *
reader_all_columns(PlanState *input)
{
	List *columns = NIL;

	for (int i = 0; i < ExecGetResultType(input)->natts; i++)
		columns = lappend_int(columns, i);
	return columns;
}

TupleDesc
reader_describe(PlanState *input, const List *columns)
{
	TupleDesc desc = CreateTemplateTupleDesc(list_length(columns));
	ListCell *cell;

	foreach(cell, columns)
	{
		AttrNumber attno = (AttrNumber) (foreach_current_index(cell) + 1);

		if (lfirst_int(cell) == LOCATOR_COLUMN)
			TupleDescInitEntry(desc, attno, NULL, INT8OID, -1, 0);
		else
			TupleDescCopyEntry(desc, attno, ExecGetResultType(input),
							   (AttrNumber) (lfirst_int(cell) + 1));
	}
	return desc;
}

Reader *
reader_create(PlanState *input, const List *columns, const Bitmapset *early)
{
	Reader *reader = palloc0(sizeof(Reader));
	TupleDesc desc = ExecGetResultType(input);
	int by_reference = 0;

	reader->input = input;
	reader->columns = columns;
	reader->early = early;
	reader->sources = palloc0(sizeof(Source) * count_sources(input));
	for (int i = 0; i < count_sources(input); i++)
		reader->sources[i].node = source_node(input, i);

	for (int i = 0; i < desc->natts; i++)
		by_reference += !TupleDescAttr(desc, i)->attbyval;
	reader->slot_rows = by_reference <= MAX_COPIED_COLUMNS ? BATCH_ROWS : 1;

	reader->batch.columns = palloc(sizeof(BatchColumn) * list_length(columns));
	reader->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "topn batch", ALLOCSET_DEFAULT_SIZES);
	return reader;
}

static TupleTableSlot *
pull_row(Reader *reader)
{
	TupleTableSlot *slot = reader->done ? NULL : ExecProcNode(reader->input);

	reader->done = TupIsNull(slot);
	return slot;
}

static TupleTableSlot *
return_no_row(PlanState *node)
{
	return NULL;
}

/* The scan that we took over has ended.  Its node must say so, where it would start again. */
static TupleTableSlot *
pull_row_after_pages(Reader *reader)
{
	PlanState *node = reader->taken_over->node;
	ExecProcNodeMtd usual = node->ExecProcNode;
	TupleTableSlot *slot;

	reader->taken_over = NULL;
	node->ExecProcNode = return_no_row;
	slot = pull_row(reader);
	node->ExecProcNode = usual;
	return slot;
}

/* Has a PageScan take over from the row just pulled, if one can. */
static bool
take_over(Reader *reader, Source *source)
{
	if (!source->examined && page_scan_supports(source->node, reader->columns))
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(reader));

		source->pages = page_scan_create(source->node, reader->columns, reader->early,
										 &reader->batch, (uint16) (source - reader->sources));
		MemoryContextSwitchTo(caller);
	}
	source->examined = true;
	if (source->pages == NULL)
		return false;

	/* That row will be counted again. */
	if (source->node->instrument != NULL)
		InstrUpdateTupleCount(source->node->instrument, -1);
	if (source->node != reader->input && reader->input->instrument != NULL)
		InstrUpdateTupleCount(reader->input->instrument, -1);
	page_scan_take_over(source->pages);
	reader->taken_over = source;
	return true;
}

/* For EXPLAIN ANALYZE, the work counts as that of node, and of the scan if that is another. */
static bool
fill_from_pages(Reader *reader, PlanState *node)
{
	Source *source = reader->taken_over;
	bool filled;

	if (node->instrument != NULL)
		InstrStartNode(node->instrument);
	filled = node == source->node ? page_scan_fill(source->pages, reader->batch_context)
								  : fill_from_pages(reader, source->node);
	if (node->instrument != NULL)
		InstrStopNode(node->instrument, filled ? reader->batch.count : 0);
	return filled;
}

/* Appends a slot's row to the batch, and returns the bytes copied. */
static Size
add_row(Reader *reader, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->batch_context);
	int row = reader->batch.count++;
	Size bytes = 0;
	ListCell *cell;

	slot_getallattrs(slot);
	foreach(cell, reader->columns)
	{
		Form_pg_attribute type = TupleDescAttr(slot->tts_tupleDescriptor, lfirst_int(cell));
		BatchColumn *column = &reader->batch.columns[foreach_current_index(cell)];
		Datum value = slot->tts_values[lfirst_int(cell)];
		bool isnull = slot->tts_isnull[lfirst_int(cell)];

		if (reader->slot_rows > 1 ||
			(type->attlen == -1 && !isnull && VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(value))))
			bytes += batch_copy_value(column, row, type, value, isnull);
		else
		{
			column->values[row] = value;
			column->isnull[row] = isnull;
		}
	}
	MemoryContextSwitchTo(caller);
	return bytes;
}

static void
fill_from_slots(Reader *reader, TupleTableSlot *slot)
{
	const Source *source = current_source(reader);
	Size bytes = 0;

	reader->batch.count = 0;
	while (!reader->done)
	{
		bytes += add_row(reader, slot);
		if (reader->batch.count == reader->slot_rows || bytes >= BATCH_COPIED_BYTES ||
			current_source(reader) != source)
			break;
		slot = pull_row(reader);
	}
}

Batch *
reader_next(Reader *reader)
{
	reader_release(reader);
	MemoryContextReset(reader->batch_context);
	while (reader->taken_over == NULL || !fill_from_pages(reader, reader->input))
	{
		TupleTableSlot *slot =
			reader->taken_over != NULL ? pull_row_after_pages(reader) : pull_row(reader);

		if (reader->done)
			return NULL;
		if (!take_over(reader, current_source(reader)))
		{
			fill_from_slots(reader, slot);
			break;
		}
	}
	return &reader->batch;
}

void
reader_keep(Reader *reader, const Selection *selection)
{
	if (selection->count > 0 && reader->taken_over != NULL)
		page_scan_keep(reader->taken_over->pages, selection);
	else if (selection->count > 0 && selection->count < reader->batch.count)
		for (int i = 0; i < list_length(reader->columns); i++)
			batch_column_keep(&reader->batch.columns[i], selection);
	reader->batch.count = selection->count;
}

TupleTableSlot *
reader_fetch(Reader *reader, uint64 locator)
{
	PageScan *pages = reader->sources[locator >> LOCATOR_TAG_SHIFT].pages;

	if (pages != reader->fetched)
		reader_release(reader);
	reader->fetched = pages;
	return page_scan_fetch(pages, locator);
}

void
reader_release(Reader *reader)
{
	if (reader->fetched != NULL)
		page_scan_release(reader->fetched);
	reader->fetched = NULL;
}

void
reader_reset(Reader *reader)
{
	reader->taken_over = NULL;
	reader->done = false;
}
