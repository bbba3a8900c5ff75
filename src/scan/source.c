/*
 * source.c
 *		What all sources share, and the source that takes batches from one of our own nodes.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "scan/batch_node.h"
#include "scan/source.h"

const char batch_node_name[] = "topn";

typedef struct NodeSource
{
	Source source;
	BatchNode *node;
	const Batch *batch;
	int next_row;
} NodeSource;

int *
stages_create(int ncolumns)
{
	int *stages = palloc((ncolumns + SOURCE_EXTRA_COLUMNS) * sizeof(int));

	for (int c = 0; c < ncolumns + SOURCE_EXTRA_COLUMNS; c++)
		stages[c] = NEVER_LOADED;
	return stages;
}

static void
keep_nothing(Source *source)
{
}

void *
source_create(Size size, int ncolumns, const int *stages, SourceSettings *settings)
{
	Source *source = palloc0(size);

	source->narrow = source_narrow_loaded;
	source->restart = keep_nothing;
	source->settings = settings;
	source->context = CurrentMemoryContext;
	source->width = ncolumns + SOURCE_EXTRA_COLUMNS;
	source->stages = stages;
	source->batch.columns = palloc0(source->width * sizeof(Column));
	source->used = palloc(source->width * sizeof(int));
	for (int c = 0; c < source->width; c++)
		if (stages[c] != NEVER_LOADED)
			source->used[source->nused++] = c;
	source->own = palloc0(source->nused * sizeof(Column));
	return source;
}

void
source_narrow_loaded(Source *source, const Selection *selection)
{
	for (int u = 0; u < source->nused && selection != NULL; u++)
		source_select(source, u, selection);
}

/* Does what ExecProcNode() does around a node's own routine. */
bool
source_next_instrumented(Source *source)
{
	PlanState *node = source->node;
	bool found;

	if (node->chgParam != NULL)
		ExecReScan(node);
	if (node->instrument != NULL)
		InstrStartNode(node->instrument);
	found = source->next(source);
	if (node->instrument != NULL)
		InstrStopNode(node->instrument, found ? source->batch.count : 0);
	return found;
}

Source *
batch_source_create(PlanState *node, const int *stages, SourceSettings *settings)
{
	check_stack_depth();
	if (stages[ExecGetResultType(node)->natts + SOURCE_EXTRA_COLUMNS - 1] != NEVER_LOADED)
		return NULL;
	if (IsA(node, AppendState))
		return append_source_create((AppendState *) node, stages, settings);
	return layer_source_create(node, stages, settings);
}

static bool
node_source_next(Source *source)
{
	NodeSource *self = (NodeSource *) source;

	if (self->batch == NULL || self->next_row == self->batch->count)
	{
		self->batch = self->node->next_batch(self->node);
		self->next_row = 0;
		if (self->batch == NULL)
			return false;
	}
	for (int u = 0; u < source->nused; u++)
	{
		Column column = self->batch->columns[source->used[u]];

		source->batch.columns[source->used[u]] =
			(Column){column.values + self->next_row, column.isnull + self->next_row};
	}
	source->batch.count = Min(self->batch->count - self->next_row, source->settings->max_rows);
	self->next_row += source->batch.count;
	return true;
}

static void
node_source_restart(Source *source)
{
	((NodeSource *) source)->batch = NULL;
}

Source *
node_source_create(PlanState *node, const int *stages, SourceSettings *settings)
{
	NodeSource *source = source_create(
		sizeof(NodeSource), ((ScanState *) node)->ss_ScanTupleSlot->tts_tupleDescriptor->natts,
		stages, settings);

	source->node = as_batch_node(node);
	Assert(source->node->next_batch != NULL &&
		   stages[source_position_column(&source->source)] == NEVER_LOADED);
	source->source.next = node_source_next;
	source->source.restart = node_source_restart;
	return &source->source;
}
