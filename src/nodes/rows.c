/*
 * rows.c
 *		Gives a node's batches to the server a row at a time.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/tuplestore.h"

#include "nodes/node.h"

/* A value that goes from a column of the batch to a column of the slot. */
typedef struct Transfer
{
	int to;
	int column;
	Column from;
} Transfer;

struct RowOutput
{
	int count; /* of the batch in hand */
	int next;

	/* If the outputs are plain columns, slot is the result slot.  Otherwise it is the scan slot. */
	TupleTableSlot *slot;
	ProjectionInfo *projection;
	int ntransfers;
	Transfer *transfers;

	/* Of a node that holds whole rows in one column */
	Column packed;
	TupleTableSlot *packed_slot;
	bool returns_packed;

	/* The rows given so far, if a rescan is likely to want the same again */
	bool may_replay;
	Tuplestorestate *given;
	TupleTableSlot *given_slot;
};

static void
add_transfer(const GroupNode *node, RowOutput *output, int to, int scan_column)
{
	if (node->column_of[scan_column] >= 0)
		output->transfers[output->ntransfers++] = (Transfer){to, node->column_of[scan_column]};
}

/* The column of the scan tuple that an output simply is, or -1. */
static int
plain_column(const TargetEntry *entry)
{
	return IsA(entry->expr, Var) ? ((Var *) entry->expr)->varattno - 1 : -1;
}

/* A parameter in a WindowAgg's run condition can change without the nodes above being told. */
static bool
has_run_condition(PlanState *node, void *context)
{
	return (IsA(node, WindowAggState) && ((WindowAgg *) node->plan)->runCondition != NIL) ||
		   planstate_tree_walker(node, has_run_condition, context);
}

RowOutput *
row_output_create(GroupNode *node)
{
	PlanState *state = &node->base.css.ss.ps;
	const Plan *plan = state->plan;
	RowOutput *output = palloc0(sizeof(RowOutput));
	Bitmapset *read = add_columns_read(NULL, (Node *) list_make2(plan->targetlist, plan->qual));
	bool is_plain = plan->qual == NIL;
	bool is_input = is_plain && list_length(plan->targetlist) == node->ninput;
	int column = -1;
	ListCell *cell;

	foreach(cell, plan->targetlist)
	{
		is_plain &= plain_column(lfirst(cell)) >= 0;
		is_input &= plain_column(lfirst(cell)) == foreach_current_index(cell);
	}
	output->slot = state->ps_ExprContext->ecxt_scantuple = node->base.css.ss.ss_ScanTupleSlot;
	output->transfers =
		palloc((list_length(plan->targetlist) + bms_num_members(read)) * sizeof(Transfer));
	if (is_plain && state->ps_ProjInfo != NULL && node->packed_column < 0)
	{
		output->slot = state->ps_ResultTupleSlot;
		foreach(cell, plan->targetlist)
			add_transfer(node, output, foreach_current_index(cell), plain_column(lfirst(cell)));
	}
	else
	{
		output->projection = state->ps_ProjInfo;
		while ((column = bms_next_member(read, column)) >= 0)
			add_transfer(node, output, column, column);
	}

	if (node->packed_column >= 0)
	{
		output->packed_slot = ExecInitExtraTupleSlot(state->state, ExecGetResultType(node->input),
													 &TTSOpsMinimalTuple);
		output->returns_packed = is_input;
		state->resultopsfixed &= !is_input;
	}
	output->may_replay =
		(node->spec.kind == NODE_GROUP_AGG ||
		 (!node->base.streams && node->spec.kind != NODE_GROUP_LIMIT)) &&
		!plan->parallel_aware &&
		!contain_volatile_functions((Node *) list_make2(plan->targetlist, plan->qual));
	return output;
}

/* Returns false at the end. */
static pg_noinline bool
take_batch(GroupNode *node, RowOutput *output)
{
	const Batch *batch = node_next(node);

	output->next = output->count = 0;
	if (batch == NULL)
		return false;
	output->count = batch->count;
	for (int t = 0; t < output->ntransfers; t++)
		output->transfers[t].from = batch->columns[output->transfers[t].column];
	if (node->packed_column >= 0)
		output->packed = batch->columns[node->packed_column];
	return true;
}

static pg_noinline TupleTableSlot *
unpack_row(const GroupNode *node, RowOutput *output, int row)
{
	TupleTableSlot *packed = output->packed_slot;

	ExecStoreMinimalTuple(
		(MinimalTuple) (DatumGetPointer(output->packed.values[row]) + PACKED_ROW_HEADER), packed,
		false);
	if (output->returns_packed)
		return packed;
	slot_getallattrs(packed);
	memcpy(output->slot->tts_values, packed->tts_values, node->ninput * sizeof(Datum));
	memcpy(output->slot->tts_isnull, packed->tts_isnull, node->ninput * sizeof(bool));
	return NULL;
}

/* The slot stays full between rows, unless the parent node has cleared or materialized it. */
static inline TupleTableSlot *
compute_row(GroupNode *node, RowOutput *output)
{
	PlanState *state = &node->base.css.ss.ps;
	ExprContext *econtext = state->ps_ExprContext;
	TupleTableSlot *slot = output->slot;

	for (;;)
	{
		int row;

		if (!econtext->ecxt_per_tuple_memory->isReset)
			ResetExprContext(econtext);
		if (unlikely(output->next == output->count) && !take_batch(node, output))
			return NULL;
		row = output->next++;
		if (unlikely(slot->tts_flags & (TTS_FLAG_EMPTY | TTS_FLAG_SHOULDFREE)))
			ExecStoreAllNullTuple(slot);
		if (unlikely(output->packed_slot != NULL) && unpack_row(node, output, row) != NULL)
			return output->packed_slot;
		for (int t = 0; t < output->ntransfers; t++)
		{
			const Transfer *transfer = &output->transfers[t];

			slot->tts_values[transfer->to] = transfer->from.values[row];
			slot->tts_isnull[transfer->to] = transfer->from.isnull[row];
		}
		if (ExecQual(state->qual, econtext))
			return output->projection != NULL ? ExecProject(output->projection) : slot;
		InstrCountFiltered1(node, 1);
		CHECK_FOR_INTERRUPTS();
	}
}

/* The parent may have been compiled for the kind of slot that the node usually returns. */
static pg_noinline TupleTableSlot *
replay_or_compute_row(GroupNode *node, RowOutput *output)
{
	TupleTableSlot *slot;

	if (!tuplestore_ateof(output->given) &&
		tuplestore_gettupleslot(output->given, true, false, output->given_slot))
		return ExecCopySlot(node->base.css.ss.ps.ps_ResultTupleSlot, output->given_slot);
	slot = compute_row(node, output);
	if (slot != NULL)
		tuplestore_puttupleslot(output->given, slot);
	return slot;
}

static void
start_recording(GroupNode *node, RowOutput *output)
{
	PlanState *state = &node->base.css.ss.ps;
	MemoryContext caller = MemoryContextSwitchTo(state->state->es_query_cxt);

	output->may_replay = !has_run_condition(state, NULL);
	if (output->may_replay)
	{
		output->given = tuplestore_begin_heap(false, false, work_mem);
		output->given_slot =
			ExecInitExtraTupleSlot(state->state, ExecGetResultType(state), &TTSOpsMinimalTuple);
	}
	MemoryContextSwitchTo(caller);
}

TupleTableSlot *
node_next_row(CustomScanState *css)
{
	GroupNode *node = (GroupNode *) css;
	RowOutput *output = node->output;

	if (unlikely(node->eflags & EXEC_FLAG_REWIND) && output->may_replay)
	{
		if (output->given == NULL)
			start_recording(node, output);
		if (output->given != NULL)
			return replay_or_compute_row(node, output);
	}
	return compute_row(node, output);
}

/*
 * A Sort that is told to expect rescans keeps its rows, and a hashed Agg always does.  A volatile
 * input could tell the difference, so we do as the Sort does.  Failing such notice, one rescan
 * that changes nothing makes us expect more.
 */
bool
row_output_rescan(GroupNode *node)
{
	RowOutput *output = node->output;
	bool is_same = node->base.css.ss.ps.chgParam == NULL;

	if (output->given != NULL && is_same)
	{
		tuplestore_rescan(output->given);
		return true;
	}
	if (output->given != NULL)
		tuplestore_clear(output->given);
	if (is_same && node->is_started && node->spec.kind == NODE_GROUP_AGG)
		node->eflags |= EXEC_FLAG_REWIND;
	output->next = output->count = 0;
	return false;
}

void
row_output_end(GroupNode *node)
{
	if (node->output->given != NULL)
		tuplestore_end(node->output->given);
}
