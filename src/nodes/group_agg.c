/*
 * group_agg.c
 *		GroupAgg aggregates rows by group, a batch at a time.
 *
 * It has two modes.  With a table of groups it takes rows in any order (aggregate/hashed.c).
 * Without one it takes them group by group (aggregate/grouped.c), from the same arranger that
 * GroupSort has.  Above a window on the same keys, that costs next to nothing:
 *
 *		GroupAgg				GROUP BY user_id, session	streams; the rows are in order
 *		  GroupSort				session_id() OVER (PARTITION BY user_id ORDER BY ts)
 *		    Parallel Seq Scan
 *
 * Either way each group is finished by one process, so there is no partial and final step, and the
 * plan above can go on in the workers.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "aggregate/grouped.h"
#include "aggregate/hashed.h"
#include "nodes/node.h"

typedef struct GroupAgg
{
	GroupNode node;
	List *columns; /* that it reads; the first nheld of them are also output */
	AggregateSet *aggs;

	HashedAggregator *hashed;
	Arranger *arranger;
	GroupedAggregator *grouped;
} GroupAgg;

static void
group_agg_begin(GroupNode *node)
{
	GroupAgg *self = (GroupAgg *) node;
	const NodeSpec *spec = &node->spec;
	const Plan *plan = &node_plan(node)->scan.plan;
	List *kept = NIL;
	CallInput input;
	ListCell *cell;

	for (int k = 0; k < spec->ngroup; k++)
		kept = list_append_unique_int(kept, ((PlanKey *) list_nth(spec->keys, k))->spec.column);
	kept = node_add_columns_read(node, kept, (Node *) list_make2(plan->targetlist, plan->qual));
	self->columns = node_add_key_columns(node, list_copy(kept));
	if (spec->position_column >= 0)
		self->columns = list_append_unique_int(self->columns, spec->position_column);
	foreach(cell, spec->calls)
	{
		const CallSpec *call = lfirst(cell);
		Node *exprs = (Node *) list_make2(call->args, call->filter);

		self->columns = node_add_columns_read(node, self->columns, exprs);
		node->base.may_raise |= call->may_raise;
	}
	node->reader = node_create_reader(node, node->input, self->columns, NULL);

	/* The calls see all the columns that are read, and the plan above only those that are kept. */
	node_hold(node, self->columns);
	input = node_call_input(node);
	self->aggs = aggregate_set_create(spec->calls, &input);
	node_hold(node, kept);
}

static const Batch *
next_arranged(void *arranger)
{
	return arranger_next(arranger);
}

static void
prepare(GroupAgg *self)
{
	GroupNode *node = &self->node;
	const RowShape *shape = reader_shape(node->reader);
	const KeyListSpec keys = node_keys(node, self->columns);
	const Size memory = get_hash_memory_limit();

	if (node->spec.uses_table)
	{
		HashedSpec spec = {keys, node->nheld, node->spec.groups, node_bucket_count(node), memory};

		self->hashed = hashed_aggregator_create(&spec, self->aggs, shape, node_input_feed(node),
												&node->stats.usage);
		return;
	}
	self->arranger = node_create_arranger(node, keys, half_of(memory));
	self->grouped = grouped_aggregator_create(self->aggs, shape, node->nheld, node->spec.ngroup,
											  (BatchFeed){next_arranged, self->arranger},
											  half_of(memory), &node->stats.usage);
}

static void
group_agg_start(GroupNode *node, bool is_first)
{
	GroupAgg *self = (GroupAgg *) node;

	if (is_first)
		prepare(self);
	reader_start(node->reader);
	if (self->hashed != NULL)
		hashed_aggregator_start(self->hashed, node->exchange, node_shared_area(node));
	else
	{
		arranger_start(self->arranger, node->read_ahead, node->exchange, node_shared_area(node));
		grouped_aggregator_start(self->grouped, node->base.may_raise && !node->is_eager);
	}
}

static const Batch *
group_agg_next(GroupNode *node)
{
	GroupAgg *self = (GroupAgg *) node;

	return self->hashed != NULL ? hashed_aggregator_next(self->hashed)
								: grouped_aggregator_next(self->grouped);
}

static void
group_agg_stop(GroupNode *node)
{
	GroupAgg *self = (GroupAgg *) node;

	if (self->hashed != NULL)
		hashed_aggregator_stop(self->hashed);
	else
	{
		grouped_aggregator_stop(self->grouped);
		arranger_stop(self->arranger);
	}
}

const NodeRoutines group_agg_routines = {sizeof(GroupAgg), group_agg_begin, group_agg_start,
										 group_agg_next, group_agg_stop};
