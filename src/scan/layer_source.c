/*
 * layer_source.c
 *		Applies a plan node's filter and projection to batches.
 *
 * The conditions are applied in their order, each to the rows that passed those before, as row
 * security and security barriers require.  Each is a stage of the source below, and the stages of
 * our own outputs follow.  For "SELECT a, b FROM t WHERE c > 0", with b wanted late, the source
 * below loads c in stage 0, a in stage 1, and b in stage 2.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "scan/batch_node.h"
#include "scan/source.h"
#include "values/batch_expr.h"
#include "values/fallible.h"
#include "values/relabel.h"

/* A column that is passed on from below, or computed. */
typedef struct Output
{
	int below;
	BatchExpr *expr;
} Output;

typedef struct LayerSource
{
	Source source;
	Source *below;
	List *conditions;
	Output *outputs; /* by used column */
} LayerSource;

/* What a layer's expressions refer to. */
typedef struct Floor
{
	PlanState *child; /* NULL for the node's own scan tuple */
	TupleDesc desc;
	int ncolumns;
} Floor;

static void
load_outputs(LayerSource *self, const Selection *selection)
{
	Source *source = &self->source;
	const Batch *below = &self->below->batch;

	for (int u = 0; u < source->nused; u++)
	{
		const Output *output = &self->outputs[u];
		int column = source->used[u];

		if (output->expr == NULL)
			source->batch.columns[column] = below->columns[output->below];
		else if (source->stages[column] == source->stage)
			source->batch.columns[column] =
				batch_expr_evaluate(output->expr, below, no_rows_marked);
		else if (source->stages[column] < source->stage && selection != NULL)
			source_select(source, u, selection);
	}
}

/* Returns false if no row passes. */
static bool
apply_conditions(LayerSource *self)
{
	const Batch *batch = &self->below->batch;
	ListCell *cell;

	foreach(cell, self->conditions)
	{
		bool rejected[BATCH_ROWS];
		Selection passing;
		int count = 0;

		batch_expr_reject(lfirst(cell), batch, no_rows_marked, rejected);
		for (int i = 0; i < batch->count; i++)
		{
			passing.rows[count] = i;
			count += !rejected[i];
		}
		passing.count = count;
		InstrCountFiltered1(self->source.node, batch->count - count);
		if (count == 0)
			return false;
		source_narrow(self->below, &passing);
	}
	return true;
}

static bool
layer_source_next(Source *source)
{
	LayerSource *self = (LayerSource *) source;

	do
	{
		CHECK_FOR_INTERRUPTS();
		if (!source_next(self->below))
			return false;
	} while (!apply_conditions(self));
	source->batch.count = self->below->batch.count;
	load_outputs(self, NULL);
	return true;
}

static void
layer_source_narrow(Source *source, const Selection *selection)
{
	source_narrow(((LayerSource *) source)->below, selection);
	load_outputs((LayerSource *) source, selection);
}

static void
layer_source_restart(Source *source)
{
	Source *below = ((LayerSource *) source)->below;

	below->restart(below);
}

/* Returns false for a node that is more than a filter and a projection over something we know. */
static bool
find_floor(PlanState *node, Floor *floor)
{
	*floor = (Floor){0};
	if (IsA(node, SubqueryScanState))
		floor->child = ((SubqueryScanState *) node)->subplan;
	else if (IsA(node, ResultState) && ((ResultState *) node)->resconstantqual == NULL)
		floor->child = outerPlanState(node);
	if (floor->child != NULL)
		floor->desc = ExecGetResultType(floor->child);
	else if (page_source_supports(node) ||
			 (as_batch_node(node) != NULL && as_batch_node(node)->next_batch != NULL))
		floor->desc = ((ScanState *) node)->ss_ScanTupleSlot->tts_tupleDescriptor;
	else
		return false;
	floor->ncolumns = floor->desc->natts + (IsA(node, SeqScanState) ? PAGE_SYSTEM_COLUMNS : 0);
	return node->state->es_epq_active == NULL;
}

/* The column below that an expression simply is, or -1. */
static int
column_below(const Floor *floor, Expr *expr)
{
	const Var *var = (Var *) strip_relabeling(expr);

	if (!IsA(var, Var))
		return -1;
	if (var->varattno > 0)
		return var->varattno - 1;
	if (floor->ncolumns > floor->desc->natts && var->varattno == SelfItemPointerAttributeNumber)
		return floor->desc->natts;
	if (floor->ncolumns > floor->desc->natts && var->varattno == TableOidAttributeNumber)
		return floor->desc->natts + 1;
	return -1;
}

static void
load_by(int *stages, int column, int stage)
{
	stages[column] = stages[column] == NEVER_LOADED ? stage : Min(stages[column], stage);
}

/* Has the columns of an expression loaded by some stage.  Returns false if we cannot compute it. */
static bool
require_columns(Expr *expr, int stage, int *stages)
{
	Bitmapset *columns = add_columns_read(NULL, (Node *) expr);
	int column = -1;

	while ((column = bms_next_member(columns, column)) >= 0)
		load_by(stages, column, stage);
	return batch_expr_supports((Node *) expr) && !batch_expr_grows((Node *) expr);
}

static Expr *
output_expr(const PlanState *node, int column)
{
	return list_nth_node(TargetEntry, node->plan->targetlist, column)->expr;
}

/* Returns NULL if the node has an expression that we must leave to it. */
static int *
plan_stages_below(PlanState *node, const Floor *floor, const int *stages)
{
	const int noutputs = list_length(node->plan->targetlist);
	const int nconditions = list_length(node->plan->qual);
	int *below = stages_create(floor->ncolumns);
	ListCell *cell;

	foreach(cell, node->plan->qual)
		if (!require_columns(lfirst(cell), foreach_current_index(cell), below))
			return NULL;
	for (int c = 0; c < noutputs; c++)
	{
		Expr *expr = output_expr(node, c);

		if (stages[c] == NEVER_LOADED)
			continue;
		if (column_below(floor, expr) >= 0)
			load_by(below, column_below(floor, expr), nconditions + stages[c]);
		else if (!require_columns(expr, nconditions + stages[c], below))
			return NULL;
	}
	if (stages[noutputs] != NEVER_LOADED)
		below[floor->ncolumns] = nconditions + stages[noutputs];

	/* We compute outputs in another order than the node, and for some rows not at all. */
	return contain_volatile_functions((Node *) list_make2(node->plan->qual, node->plan->targetlist))
			   ? NULL
			   : below;
}

/* An output that can fail is computed for every row, so that the stock plan's error is raised. */
static int *
advance_fallible_outputs(const PlanState *node, const int *wanted)
{
	const int noutputs = list_length(node->plan->targetlist);
	int *stages = stages_create(noutputs);

	stages[noutputs] = wanted[noutputs];
	stages[noutputs + 1] = wanted[noutputs + 1];
	for (int c = 0; c < noutputs; c++)
		stages[c] = wanted[c] > 0 && can_fail((Node *) output_expr(node, c)) ? 0 : wanted[c];
	return stages;
}

Source *
layer_source_create(PlanState *node, const int *wanted_stages, SourceSettings *settings)
{
	const int noutputs = list_length(node->plan->targetlist);
	const int *stages = advance_fallible_outputs(node, wanted_stages);
	const int *stages_below;
	Source *below;
	LayerSource *self;
	Floor floor;
	ListCell *cell;

	if (!find_floor(node, &floor) ||
		(stages_below = plan_stages_below(node, &floor, stages)) == NULL)
		return NULL;
	below = floor.child != NULL ? batch_source_create(floor.child, stages_below, settings)
			: IsA(node, SeqScanState)
				? page_source_create((ScanState *) node, stages_below, settings)
				: node_source_create(node, stages_below, settings);
	if (below == NULL)
		return NULL;

	self = source_create(sizeof(LayerSource), noutputs, stages, settings);
	self->source.next = layer_source_next;
	self->source.narrow = layer_source_narrow;
	self->source.restart = layer_source_restart;
	self->source.node = node;
	self->below = below;
	foreach(cell, node->plan->qual)
		self->conditions = lappend(self->conditions,
								   batch_expr_create(lfirst(cell), floor.desc, NULL, node->state));
	self->outputs = palloc0(self->source.nused * sizeof(Output));
	for (int u = 0; u < self->source.nused; u++)
	{
		int column = self->source.used[u];
		Output *output = &self->outputs[u];

		output->below = column < noutputs ? column_below(&floor, output_expr(node, column))
										  : source_position_column(below);
		if (output->below < 0)
			output->expr =
				batch_expr_create(output_expr(node, column), floor.desc, NULL, node->state);
	}
	return &self->source;
}
