/*
 * reader.c
 *		Chooses, row by row, between heap pages and slots.
 *
 * We pull a row from the input in the usual way.  If it came from a sequential
 * scan, directly or through an Append, a PageScan takes the rest of its page.
 * Any other row is copied from its slot.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"

#include "compat.h"
#include "core/page_scan.h"
#include "core/reader.h"

/* With more by-reference columns than this, copying costs more than batching saves. */
#define MAX_COPIED_COLUMNS 3

/* The input, or one child of an Append. */
typedef struct Source
{
	bool examined;
	PageScan *pages; /* NULL if its rows come through slots */
} Source;

struct Reader
{
	PlanState *input;
	TupleDesc desc;
	AppendState *append; /* the input, if it is an Append that says whose row it returned */
	const Bitmapset *early;
	Source *sources;
	int slot_rows; /* how many rows from slots make a batch */

	Batch batch;
	MemoryContext batch_context;
	PageScan *pages; /* where the batch came from, if from a page */
	bool done;
};

Reader *
reader_create(PlanState *input, const Bitmapset *early)
{
	Reader *reader = palloc0(sizeof(Reader));
	int by_reference = 0;

	reader->input = input;
	reader->desc = ExecGetResultType(input);
	reader->early = early;
	if (IsA(input, AppendState) && ((AppendState *) input)->as_nasyncplans == 0)
		reader->append = (AppendState *) input;
	reader->sources = palloc0(sizeof(Source) * (reader->append ? reader->append->as_nplans : 1));

	for (int i = 0; i < reader->desc->natts; i++)
		by_reference += !TupleDescAttr(reader->desc, i)->attbyval;
	reader->slot_rows = by_reference <= MAX_COPIED_COLUMNS ? BATCH_ROWS : 1;

	reader->batch.columns = palloc(sizeof(BatchColumn) * reader->desc->natts);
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

static int
current_source(const Reader *reader)
{
	return reader->append ? reader->append->as_whichplan : 0;
}

/* Lets a PageScan take over from the row just pulled, if one can. */
static PageScan *
take_page(Reader *reader)
{
	Source *source = &reader->sources[current_source(reader)];
	PlanState *node =
		reader->append ? reader->append->appendplans[current_source(reader)] : reader->input;
	int spared;

	if (!source->examined)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(reader));

		source->pages = page_scan_create(node, &reader->batch, reader->early);
		source->examined = true;
		MemoryContextSwitchTo(caller);
	}
	if (source->pages == NULL)
		return NULL;

	spared = page_scan_take_page(source->pages);
	if (node->instrument != NULL)
		InstrUpdateTupleCount(node->instrument, spared);
	if (reader->append != NULL && reader->input->instrument != NULL)
		InstrUpdateTupleCount(reader->input->instrument, spared);
	return source->pages;
}

/* Appends a slot's row to the batch, and returns the bytes copied. */
static Size
add_row(Reader *reader, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->batch_context);
	int row = reader->batch.count++;
	Size bytes = 0;

	slot_getallattrs(slot);
	for (int i = 0; i < reader->desc->natts; i++)
	{
		Form_pg_attribute type = TupleDescAttr(reader->desc, i);
		BatchColumn *column = &reader->batch.columns[i];
		Datum value = slot->tts_values[i];
		bool isnull = slot->tts_isnull[i];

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
	int source = current_source(reader);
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
	MemoryContextReset(reader->batch_context);
	while (reader->pages == NULL || !page_scan_fill(reader->pages, reader->batch_context))
	{
		TupleTableSlot *slot = pull_row(reader);

		if (reader->done)
			return NULL;
		reader->pages = take_page(reader);
		if (reader->pages == NULL)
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
	if (selection->count > 0 && reader->pages != NULL)
		page_scan_keep(reader->pages, selection);
	else if (selection->count > 0 && selection->count < reader->batch.count)
		for (int i = 0; i < reader->desc->natts; i++)
			batch_column_keep(&reader->batch.columns[i], selection);
	reader->batch.count = selection->count;
}

void
reader_reset(Reader *reader)
{
	reader->pages = NULL;
	reader->done = false;
}
