/*
 * aggregation.c
 *		Offers paths for GROUP BY and for plain DISTINCT.
 *
 * We take on only an aggregation that is one of our jobs, or that stands on one of our nodes and
 * can use its arrangement or its batches.  The input may be pruned by GroupLimit or GroupSkip, and
 * is aggregated by GroupAgg or, where that cannot be used, by the stock node.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "utils/selfuncs.h"

#include "planner/arrangement.h"
#include "planner/costs.h"
#include "planner/early_stop.h"
#include "planner/estimates.h"
#include "planner/inputs.h"
#include "planner/planner.h"
#include "planner/tables.h"
#include "query/aggregate_query.h"
#include "query/effects.h"
#include "query/keys.h"
#include "query/window_calls.h"

/* For fewer rows, taking another node's batches saves less than it costs to set up. */
#define MIN_BATCHED_ROWS 5000

/* See favor_pruning() */
#define FAVORED_KEPT_SHARE 0.1
#define FAVORED_COST_SHARE 0.95

typedef struct AggregatePlanning
{
	AggregateQuery query;
	PathTarget *target;
	bool only_follows; /* is it no job of ours, but for the node below it? */
	bool uses_group_agg;
	bool in_workers;
	double groups; /* before HAVING */
	double rows;
} AggregatePlanning;

static bool
can_use_table(const AggregateQuery *query)
{
	ListCell *cell;

	foreach(cell, query->keys)
	{
		const KeySpec *key = &((PlanKey *) lfirst(cell))->spec;

		if (!key->hashable && key_order_kind(key->sortop, key->collation) == KEY_OPAQUE)
			return false;
	}
	return query->can_merge &&
		   (!query->has_groups || (query->keys != NIL && (enable_hashagg || nodes_are_forced())));
}

/* The part of some number of groups that one run produces. */
static double
groups_per_run(const UpperStage *stage, double groups)
{
	return clamp_row_est(groups * (stage->lookup_conditions != NIL ? stage->lookup_share : 1));
}

/* Returns NULL if the node cannot aggregate this input. */
static Path *
create_group_agg_path(const UpperStage *stage, Path *input)
{
	const AggregatePlanning *planning = stage->query;
	const AggregateQuery *query = &planning->query;
	const int ngroup = list_length(query->keys);
	const bool in_order = stage->is_lazy && stage->lookup_conditions == NIL;
	Presorting presorting = find_presorting(stage, input, query->keys, ngroup, in_order);
	Positions positions = stage->positions;
	NodeSpec spec = {NODE_GROUP_AGG, stage->consumer.demand};
	NodePath *path;

	/*
	 * Calls of max_by() must agree on a row, and an aggregate that sees order must get its input's.
	 */
	if (positions.expr == NULL && (query->settles_ties || query->sees_order))
		positions = arrival_positions();
	choose_method(&spec, &presorting, ngroup,
				  query->sees_order && presorting.count < ngroup
					  ? list_make1(make_position_key(positions))
					  : NIL,
				  in_order);
	spec.uses_table =
		(presorting.count == 0 || !query->has_groups) && !in_order && can_use_table(query);
	if (!spec.uses_table && (!query->has_groups || (ngroup == 0 && path_is_partial(input))))
		return NULL;
	spec.groups_in_order &= !spec.uses_table;
	spec.position = positions.expr;
	spec.tables = positions.tables;
	spec.calls = query->calls;
	spec.rows = input->rows * parallel_divisor(input);
	spec.groups = groups_per_run(stage, planning->groups);

	path = create_node_path(stage->root, stage->rel, &spec, list_make1(input), planning->target);
	path->qual = query->having;
	describe_output(path, &presorting);
	cost_group_agg(path, stage, spec.groups);
	return &path->custom.path;
}

static Path *
create_stock_agg_path(const UpperStage *stage, Path *input)
{
	const AggregatePlanning *planning = stage->query;
	const AggregateQuery *query = &planning->query;
	PlannerInfo *root = stage->root;
	const bool is_distinct = query->clauses == root->parse->distinctClause && query->clauses != NIL;
	List *pathkeys = is_distinct ? root->distinct_pathkeys : root->group_pathkeys;
	AggStrategy strategy = query->has_groups ? AGG_SORTED : AGG_PLAIN;
	AggClauseCosts costs = {0};

	if (query->clauses != NIL && !stage->is_lazy && (is_distinct || root->numOrderedAggs == 0) &&
		enable_hashagg && grouping_is_hashable(query->clauses))
		strategy = AGG_HASHED;
	else if (!pathkeys_contained_in(pathkeys, input->pathkeys))
		input = (Path *) create_sort_path(root, stage->rel, input, pathkeys, -1);
	if (!is_distinct)
		get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
	return (Path *) create_agg_path(root, stage->rel, input, planning->target, strategy,
									AGGSPLIT_SIMPLE, query->clauses, query->having, &costs,
									groups_per_run(stage, planning->groups));
}

static void
offer(UpperStage *stage, Path *path)
{
	const AggregatePlanning *planning = stage->query;

	if (path == NULL)
		return;
	path->rows = clamp_row_est(groups_per_run(stage, planning->rows) / parallel_divisor(path));
	stage_offer(stage, path);
}

/* Can the aggregation go on in the pass of the node below?  Without GROUP BY, it always can. */
static bool
follows_node(const UpperStage *stage, const Path *input)
{
	const AggregateQuery *query = &((AggregatePlanning *) stage->query)->query;

	if (!query->has_groups)
		return stands_on_node(input) && (stage->rows >= MIN_BATCHED_ROWS || nodes_are_forced());
	return arrangement_of(input).groups != NIL &&
		   find_presorting(stage, input, query->keys, list_length(query->keys), false).count > 0;
}

/*
 * An aggregate that sees the order of its rows must get them as in the stock plan.  We know how
 * only if that reads them in no order, or from one of our nodes.
 */
static bool
keeps_stock_order(const UpperStage *stage, const Path *input)
{
	ListCell *cell;

	if (follows_node(stage, input))
		return true;
	foreach(cell, stage->input_rel->pathlist)
		if (((Path *) lfirst(cell))->pathkeys != NIL)
			return false;
	return !path_is_partial(input);
}

/* Would GroupLimit and GroupAgg do the same for each row that is its group's best so far? */
static bool
winners_cost_alike(const UpperStage *stage, const NodeSpec *limit)
{
	if (((AggregatePlanning *) stage->query)->query.settles_ties)
		return true;

	/* GroupAgg keeps a mere value more cheaply, which counts if nearly every row wins. */
	return limit->npeer > limit->ngroup &&
		   !later_rows_win(stage->root, list_nth(limit->keys, limit->ngroup));
}

/*
 * GroupAgg's table is priced on the low scale of the server's hash aggregation, and GroupLimit is
 * not.  But both keep each group's best rows, and GroupLimit reads less of the rows that it drops.
 * So where it drops most, a path over it must cost less than GroupAgg alone.
 */
static Path *
favor_pruning(const UpperStage *stage, Path *path, const Path *input)
{
	const NodePath *limit = as_node_path(input);
	Path *unpruned = limit != NULL ? linitial(limit->custom.custom_paths) : NULL;
	const Path *rival;

	if (path == NULL || limit == NULL || limit->spec.kind != NODE_GROUP_LIMIT ||
		stage->groups_guessed || input->rows > FAVORED_KEPT_SHARE * unpruned->rows ||
		!winners_cost_alike(stage, &limit->spec) ||
		(rival = create_group_agg_path(stage, unpruned)) == NULL)
		return path;
	path->startup_cost = Min(path->startup_cost, FAVORED_COST_SHARE * rival->startup_cost);
	path->total_cost = Min(path->total_cost, FAVORED_COST_SHARE * rival->total_cost);
	return path;
}

static void
offer_aggregation_paths(UpperStage *stage)
{
	const AggregatePlanning *planning = stage->query;
	const AggregateQuery *query = &planning->query;
	List *pruned = pruned_inputs(stage);
	ListCell *cell;

	foreach(cell, pruned)
	{
		Path *input = lfirst(cell);
		Path *path = planning->uses_group_agg
						 ? create_group_agg_path(stage, gather_rows(stage, input))
						 : NULL;

		if (!path_is_partial(input))
			path = favor_pruning(stage, path, input);
		offer(stage, path != NULL ? path : create_stock_agg_path(stage, gather_rows(stage, input)));
		if (planning->uses_group_agg && planning->in_workers && path_is_partial(input))
			offer(stage, favor_pruning(stage, create_group_agg_path(stage, input), input));
	}
	if (!planning->uses_group_agg)
		return;
	foreach(cell, plain_inputs(stage, query->keys, list_length(query->keys)))
	{
		Path *input = lfirst(cell);

		if ((!path_is_partial(input) || planning->in_workers) &&
			(!planning->only_follows || follows_node(stage, input)) &&
			(!query->sees_order || keeps_stock_order(stage, input)))
			offer(stage, create_group_agg_path(stage, input));
	}
}

static bool
has_input_from_node(const RelOptInfo *input_rel)
{
	ListCell *cell;

	foreach(cell, list_concat_copy(input_rel->pathlist, input_rel->partial_pathlist))
		if (stands_on_node(lfirst(cell)) || arrangement_of(lfirst(cell)).groups != NIL)
			return true;
	return false;
}

static bool
are_all_distinct(const List *aggrefs)
{
	ListCell *cell;

	foreach(cell, aggrefs)
		if (lfirst_node(Aggref, cell)->aggdistinct == NIL)
			return false;
	return true;
}

/* Over one table, max_by() and the first elements of an array settle ties as a window would. */
static void
apply_tie_rule(UpperStage *stage, const AggregateQuery *query)
{
	ListCell *cell;

	if (!query->settles_ties)
		return;
	stage->positions = find_table_positions(stage);
	foreach(cell, stage->positions.expr != NULL ? stage->pruning.ends : NIL)
	{
		GroupEnd *end = lfirst(cell);

		if (end->order_keys != NIL &&
			ties_can_show(stage->root, stage->input_rel, stage->target->exprs,
						  list_concat_copy(query->keys, end->order_keys)))
			end->tie_keys = list_make1(make_position_key(stage->positions));
	}
}

/* Do HAVING or the outputs, but not the input, change with each row of an outer query? */
static bool
only_outputs_are_correlated(const UpperStage *stage, const AggregateQuery *query)
{
	bool is_correlated = false;

	for (PlannerInfo *outer = stage->root->parent_root; outer != NULL; outer = outer->parent_root)
		is_correlated |= outer->plan_params != NIL;
	return is_correlated && query->has_groups &&
		   has_executor_param((Node *) list_make2(stage->root->processed_tlist, query->having)) &&
		   !has_executor_param((Node *) list_make3(stage->target->exprs, query->aggrefs,
												   stage->root->parse->jointree));
}

/*
 * A hashed Agg keeps its groups for a rescan, where we would read the input again.  And a
 * Sort that serves one aggregate's DISTINCT or ORDER BY sets the order that the others see.
 */
static bool
may_use_group_agg(const UpperStage *stage, const AggregateQuery *query)
{
	return topn_settings.group_agg && query->is_computable &&
		   !only_outputs_are_correlated(stage, query) &&
		   !(query->sees_order && sorts_for_aggregates(stage->root)) &&
		   !contain_volatile_functions(
			   (Node *) list_make2(stage->target->exprs, stage->root->parse->jointree));
}

/*
 * In a correlated subquery, a hashed Agg whose own input is not correlated runs once, and then
 * gives its groups from its table.
 */
static bool
stock_is_kept_across_rescans(const UpperStage *stage)
{
	bool is_rescanned = false;

	for (const PlannerInfo *outer = stage->root->parent_root; outer != NULL;
		 outer = outer->parent_root)
		is_rescanned |= outer->plan_params != NIL;
	return is_rescanned && IsA(stage->stock, AggPath) &&
		   ((AggPath *) stage->stock)->aggstrategy == AGG_HASHED &&
		   !has_executor_param(
			   (Node *) list_make2(stage->root->parse->jointree, stage->target->exprs));
}

void
plan_aggregation(PlannerInfo *root, UpperRelationKind kind, RelOptInfo *input_rel, RelOptInfo *rel)
{
	AggregatePlanning *planning;
	AggregateQuery query;
	UpperStage stage;
	bool may_prune;

	if (input_is_tiny(input_rel->cheapest_total_path) || !read_aggregate_query(&query, root, kind))
		return;

	/* count(DISTINCT g) is no job for GroupAgg, but GroupSkip can serve it. */
	may_prune =
		query.is_our_job || (are_all_distinct(query.aggrefs) && input_rel->rtekind == RTE_RELATION);
	if ((!may_prune && !has_input_from_node(input_rel)) ||
		!stage_init(&stage, root, input_rel, rel) ||
		(!nodes_are_forced() && tables_are_small(&stage)) || !read_aggregate_details(&query, root))
		return;

	planning = palloc0(sizeof(AggregatePlanning));
	planning->query = query;
	planning->target = kind == UPPERREL_DISTINCT ? stage.target : rel->reltarget;
	planning->only_follows = !query.is_our_job;
	planning->uses_group_agg = may_use_group_agg(&stage, &query);
	planning->groups = estimate_num_groups(root, key_exprs(query.keys), stage.rows, NULL, NULL);
	planning->rows = ((Path *) linitial(rel->pathlist))->rows;

	stage.group_keys = query.keys;
	stage.pruning = may_prune ? query.pruning : (Pruning){0};
	stage.consumer = find_consumer(root, kind, key_range(query.keys, 0, 1));
	stage.offer_paths = offer_aggregation_paths;
	stage.query = planning;
	apply_tie_rule(&stage, &query);
	estimate_stage(&stage);
	stage_study_stock_plan(&stage);
	if (!nodes_are_forced() && stock_is_kept_across_rescans(&stage))
	{
		report_decision("no node: the stock plan keeps its groups from one rescan to the next");
		return;
	}
	if (query.has_groups)
		guard_early_stop(
			&stage, query.calls_can_fail ||
						outputs_can_fail((Node *) list_make2(planning->target->exprs, query.having),
										 stage.target));

	/* GroupLimit would compute the calls' keys for all rows. */
	stage.only_skips = !query.is_our_job || (stage.is_lazy && query.calls_can_fail);
	planning->in_workers =
		!stage.is_lazy &&
		can_run_in_workers(root, (Node *) list_make2(planning->target->exprs, query.having));
	offer_aggregation_paths(&stage);
	stage_finish(&stage, false);
}
