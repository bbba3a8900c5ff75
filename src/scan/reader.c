/*
 * reader.c
 *		Picks a node's columns from the source that stands in for its input.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "scan/batch_node.h"
#include "scan/reader.h"
#include "scan/source.h"
#include "values/fallible.h"

/* Each process counts its rows from a start of its own, so that no two rows have one position. */
#define PROCESS_SHIFT 48

#define COUNTED (-1)

struct Reader
{
	Source *source;
	SourceSettings settings;
	RowShape shape;
	int *source_columns; /* for each of the batch's, or COUNTED */
	Batch batch;
	bool is_done;

	Column counted; /* the positions, if they count the rows */
	uint64 next_position;
};

ColumnType
input_column_type(TupleDesc desc, int column)
{
	if (column == POSITION_COLUMN)
		return (ColumnType){sizeof(int64), true};
	if (column == PACKED_COLUMN)
		return (ColumnType){-1, false};
	return (ColumnType){TupleDescAttr(desc, column)->attlen, TupleDescAttr(desc, column)->attbyval};
}

Reader *
reader_create(PlanState *input, const ReaderSpec *spec)
{
	Reader *reader = palloc0(sizeof(Reader));
	TupleDesc desc = ExecGetResultType(input);
	const int count = list_length(spec->columns);
	int *stages = stages_create(desc->natts);

	reader->shape = (RowShape){count, palloc(count * sizeof(ColumnType))};
	reader->source_columns = palloc(count * sizeof(int));
	reader->batch.columns = palloc(count * sizeof(Column));
	for (int c = 0; c < count; c++)
	{
		int column = list_nth_int(spec->columns, c);

		reader->shape.types[c] = input_column_type(desc, column);
		if (column == POSITION_COLUMN && spec->tables == NIL)
		{
			reader->source_columns[c] = COUNTED;
			reader->counted = column_create(CurrentMemoryContext);
			continue;
		}
		if (column < 0)
			column = desc->natts + (column == PACKED_COLUMN);
		Assert(stages[column] == NEVER_LOADED);
		reader->source_columns[c] = column;
		stages[column] = bms_is_member(c, spec->late);
	}

	reader->settings.positions = spec->tables != NIL ? position_finder_create(spec->tables) : NULL;
	reader->source = batch_source_create(input, stages, &reader->settings);
	if (reader->source == NULL)
		reader->source = slot_source_create(input, stages, &reader->settings);
	return reader;
}

const RowShape *
reader_shape(const Reader *reader)
{
	return &reader->shape;
}

void
reader_start(Reader *reader)
{
	reader->source->restart(reader->source);
	reader->is_done = false;
	reader->next_position = (uint64) (ParallelWorkerNumber + 1) << PROCESS_SHIFT;
}

static inline void
show_source(Reader *reader)
{
	const Batch *from = &reader->source->batch;

	for (int c = 0; c < reader->shape.count; c++)
		reader->batch.columns[c] = reader->source_columns[c] == COUNTED
									   ? reader->counted
									   : from->columns[reader->source_columns[c]];
	reader->batch.count = from->count;
}

const Batch *
reader_next(Reader *reader, int max_rows)
{
	reader->settings.max_rows = max_rows;
	reader->is_done = reader->is_done || !source_next(reader->source);
	if (reader->is_done)
		return NULL;
	show_source(reader);
	if (reader->counted.values != NULL)
	{
		for (int i = 0; i < reader->batch.count; i++)
			reader->counted.values[i] = reader->next_position + i;
		reader->next_position += reader->batch.count;
	}
	Assert(reader->batch.count > 0 && reader->batch.count <= BATCH_ROWS);
	return &reader->batch;
}

void
reader_keep(Reader *reader, const Selection *selection)
{
	Assert(reader->source->stage == 0);
	source_narrow(reader->source, selection);
	if (reader->counted.values != NULL && selection != NULL)
		column_select(reader->counted, reader->counted, selection);
	show_source(reader);
}

static bool
row_can_fail_walker(PlanState *node, void *context)
{
	const Plan *plan = node->plan;
	const BatchNode *ours = as_batch_node(node);

	check_stack_depth();
	switch (nodeTag(plan))
	{
		case T_Sort:
		case T_Hash:
		case T_BitmapIndexScan:
		case T_BitmapAnd:
		case T_BitmapOr:
			return false; /* all the work is done before the first row */
		case T_NestLoop:
		case T_MergeJoin:
		case T_HashJoin:
			if (can_fail((Node *) ((Join *) plan)->joinqual) ||
				(IsA(plan, HashJoin) && can_fail((Node *) ((HashJoin *) plan)->hashkeys)) ||
				(IsA(plan, MergeJoin) && can_fail((Node *) ((MergeJoin *) plan)->mergeclauses)))
				return true;
			break;
		case T_Append:
		case T_BitmapHeapScan:
		case T_Gather:
		case T_GatherMerge:
		case T_IncrementalSort:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_Limit:
		case T_Material:
		case T_Memoize:
		case T_MergeAppend:
		case T_Result:
		case T_SeqScan:
		case T_SubqueryScan:
		case T_Unique:
			break;
		default:
			if (ours == NULL || ours->may_raise)
				return true;
	}
	return can_fail((Node *) plan->qual) || can_fail((Node *) plan->targetlist) ||
		   ((ours == NULL || ours->streams) &&
			planstate_tree_walker(node, row_can_fail_walker, context));
}

bool
next_row_can_fail(PlanState *node)
{
	return row_can_fail_walker(node, NULL);
}
