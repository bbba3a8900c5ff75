/*
 * stage.c
 *		What planning windows, DISTINCT and aggregates has in common.
 */
#include "postgres.h"

#include <float.h>

#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "storage/bufmgr.h"

#include "planner/early_stop.h"
#include "planner/node_path.h"
#include "planner/stage.h"
#include "query/effects.h"
#include "query/outer_query.h"

/* The size that the planner assumes for a smaller table that has never been vacuumed. */
#define ASSUMED_PAGES 10

/* A path that has done less than this part of its work by its first row can stop early. */
#define STREAMING_STARTUP_SHARE 0.5

/*
 * References to our columns are resolved by expression, so two columns with the same expression
 * must have the same value.  Volatile functions break that, and so do grouping sets, which can set
 * any one column to NULL.
 */
static bool
columns_are_ambiguous(PlannerInfo *root, List *exprs)
{
	ListCell *cell;

	foreach(cell, exprs)
		if (!IsA(lfirst(cell), Var) && is_volatile(root, lfirst(cell)) &&
			list_member(list_copy_tail(exprs, foreach_current_index(cell) + 1), lfirst(cell)))
			return true;
	return root->parse->groupingSets != NIL;
}

/* EXPLAIN finds the fields of such a column through a node's children, but not a custom scan's. */
static bool
has_record_column(Node *node, void *context)
{
	if (node != NULL && IsA(node, Var))
		return ((Var *) node)->vartype == RECORDOID && ((Var *) node)->varattno > 0;
	return expression_tree_walker(node, has_record_column, context);
}

bool
is_foreign_path(const Path *path)
{
	return IsA(path, ForeignPath) || (IsA(path, CustomPath) && as_node_path(path) == NULL);
}

bool
has_foreign_path(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
		for (const Path *path = lfirst(cell); path != NULL && path->parent == rel;
			 path = path_input(path))
			if (is_foreign_path(path))
				return true;
	return false;
}

bool
stage_init(UpperStage *stage, PlannerInfo *root, RelOptInfo *input_rel, RelOptInfo *rel)
{
	Path *input = input_rel->cheapest_total_path;

	if (IS_OTHER_REL(rel) || IS_DUMMY_REL(input_rel) || rel->pathlist == NIL)
		return false;
	if (has_foreign_path(rel) || (IS_UPPER_REL(input_rel) && has_foreign_path(input_rel)))
	{
		report_decision("no node: another extension has planned this part of the query");
		return false;
	}
	if (columns_are_ambiguous(root, input->pathtarget->exprs))
	{
		report_decision(
			"no node: the query has grouping sets, or the same volatile expression twice");
		return false;
	}
	if (has_record_column((Node *) input->pathtarget->exprs, NULL))
	{
		report_decision("no node: a subquery has a column of type record");
		return false;
	}
	*stage = (UpperStage){root, input_rel, rel, input->pathtarget};
	stage->rows = clamp_row_est(input->rows);
	stage->markup = 1;
	return true;
}

double
count_table_rows(const PlannerInfo *root, double enough)
{
	double rows = 0;

	for (int relid = 1; relid < root->simple_rel_array_size && rows < enough; relid++)
	{
		const RelOptInfo *rel = root->simple_rel_array[relid];
		const RangeTblEntry *rte = root->simple_rte_array[relid];

		if (rel == NULL || !IS_SIMPLE_REL(rel) || rte->inh)
			continue;
		if (rel->subroot != NULL)
			rows += count_table_rows(rel->subroot, enough);
		else if (rel->pages == ASSUMED_PAGES && rte->relkind == RELKIND_RELATION)
		{
			Relation table = table_open(rte->relid, NoLock);

			rows += rel->tuples * RelationGetNumberOfBlocks(table) / ASSUMED_PAGES;
			table_close(table, NoLock);
		}
		else
			rows += rel->tuples;
	}
	return rows;
}

/* A join, or a function in the select list, can make many rows of few. */
bool
tables_are_small(const UpperStage *stage)
{
	const RelOptInfo *input = stage->input_rel;
	bool is_table = input->reloptkind == RELOPT_BASEREL && input->rtekind == RTE_RELATION &&
					!stage->root->parse->hasTargetSRFs;

	return (is_table || stage->rows < MIN_INPUT_ROWS) &&
		   count_table_rows(stage->root, MIN_INPUT_ROWS) < MIN_INPUT_ROWS;
}

Path *
path_input(const Path *path)
{
	switch (nodeTag(path))
	{
		case T_AggPath:
			return ((const AggPath *) path)->subpath;
		case T_GatherMergePath:
			return ((const GatherMergePath *) path)->subpath;
		case T_GatherPath:
			return ((const GatherPath *) path)->subpath;
		case T_GroupPath:
			return ((const GroupPath *) path)->subpath;
		case T_IncrementalSortPath:
		case T_SortPath:
			return ((const SortPath *) path)->subpath;
		case T_LimitPath:
			return ((const LimitPath *) path)->subpath;
		case T_ProjectionPath:
			return ((const ProjectionPath *) path)->subpath;
		case T_ProjectSetPath:
			return ((const ProjectSetPath *) path)->subpath;
		case T_UpperUniquePath:
			return ((const UpperUniquePath *) path)->subpath;
		case T_WindowAggPath:
			return ((const WindowAggPath *) path)->subpath;
		default:
			return NULL;
	}
}

static Cost
cost_of_fraction(const Path *path, double fraction)
{
	return path->startup_cost + fraction * (path->total_cost - path->startup_cost);
}

static Path *
cheapest_for_fraction(const List *paths, double fraction)
{
	Path *best = NULL;
	ListCell *cell;

	foreach(cell, paths)
		if (best == NULL || compare_fractional_path_costs(lfirst(cell), best, fraction) < 0)
			best = lfirst(cell);
	return best;
}

/*
 * The path that the planner would take without us, given the ORDER BY and LIMIT that it knows of.
 */
static const Path *
stock_choice(const UpperStage *stage)
{
	PlannerInfo *root = stage->root;
	double fraction = root->tuple_fraction;
	Path *cheapest;
	Path *sorted;

	if (fraction >= 1)
	{
		const RelOptInfo *outer = outer_relation(root);

		fraction /= ((Path *) linitial(stage->rel->pathlist))->rows;
		if (outer != NULL && root->parse->limitCount == NULL)
			fraction /= Max(clauselist_selectivity(root->parent_root, outer->baserestrictinfo, 0,
												   JOIN_INNER, NULL),
							DBL_EPSILON);
	}
	cheapest = cheapest_for_fraction(stage->rel->pathlist, fraction);
	sorted = get_cheapest_fractional_path_for_pathkeys(stage->rel->pathlist, root->sort_pathkeys,
													   NULL, fraction);
	if (sorted == NULL || sorted == cheapest)
		return cheapest;
	return compare_fractional_path_costs(sorted,
										 (Path *) create_sort_path(root, stage->rel, cheapest,
																   root->sort_pathkeys,
																   root->limit_tuples),
										 fraction) <= 0
			   ? sorted
			   : cheapest;
}

void
stage_study_stock_plan(UpperStage *stage)
{
	const Path *stock = stage->stock = stock_choice(stage);

	stage->stock_streams = stock->startup_cost < STREAMING_STARTUP_SHARE * stock->total_cost;
	if (!stage->root->glob->parallelModeOK || stage->input_rel->partial_pathlist == NIL)
		return;
	for (; stock != NULL; stock = path_input(stock))
		stage->stock_has_workers |= IsA(stock, GatherPath) || IsA(stock, GatherMergePath);
	stage->may_use_workers = stage->stock_has_workers || !has_fallible_init_plan(stage->root);
}

double
parallel_divisor(const Path *path)
{
	double leader = parallel_leader_participation ? 1 - 0.3 * path->parallel_workers : 0;

	return Max(path->parallel_workers + Max(leader, 0), 1);
}

Path *
gather_rows(const UpperStage *stage, Path *path)
{
	double rows = clamp_row_est(path->rows * parallel_divisor(path));

	if (!path_is_partial(path))
		return path;
	return (Path *) create_gather_path(stage->root, stage->rel, path, path->pathtarget, NULL,
									   &rows);
}

void
stage_offer(UpperStage *stage, Path *path)
{
	if (path_is_partial(path) &&
		(stage->partial_offer == NULL || path->total_cost < stage->partial_offer->total_cost))
		stage->partial_offer = path;
	stage->offers = lappend(stage->offers, gather_rows(stage, path));
}

/*
 * The planner often misjudges how soon a LIMIT is reached: it does not see one above a CTE, and
 * takes most filters to reject nearly all rows.  If the stock plan would stream, we must not lose
 * its early stop.  So we assume the best of the filters, and drop each offer that takes longer to
 * its first row than a streaming path would to its last.
 */
static void
drop_slow_starters(UpperStage *stage, bool replaces)
{
	double fraction = stage->consumer.wanted / stage->kept;
	Cost startup_limit = replaces ? DBL_MAX : cost_of_fraction(stage->stock, fraction);
	ListCell *cell;

	if (fraction <= 0 || fraction >= 1 || nodes_are_forced() || !stage->stock_streams ||
		keeps_stock_price(stage))
		return;
	foreach(cell, stage->offers)
		startup_limit = Min(startup_limit, cost_of_fraction(lfirst(cell), fraction));
	foreach(cell, stage->offers)
		if (((Path *) lfirst(cell))->startup_cost > startup_limit)
			stage->offers = foreach_delete_current(stage->offers, cell);
	if (stage->partial_offer != NULL && stage->partial_offer->startup_cost > startup_limit)
		stage->partial_offer = NULL;
}

/* Leaves only the best offer, in the place of the stock path and with its estimates. */
static void
adopt_stock_price(UpperStage *stage, bool replaces)
{
	const Path *stock = stage->stock;
	double fraction = stage->stock_streams ? stage->consumer.wanted / stage->kept : 0;
	Path *best = cheapest_for_fraction(stage->offers, fraction);

	stage->offers = NIL;
	stage->partial_offer = NULL;
	if (!replaces && !nodes_are_forced() &&
		compare_fractional_path_costs(best, (Path *) stock, fraction) >= 0)
		return;
	stage->markup = Max(stock->total_cost / best->total_cost, 1);
	best->startup_cost = stock->startup_cost;
	best->total_cost = stock->total_cost;
	best->rows = stock->rows;
	stage->offers = list_make1(best);
	stage->rel->pathlist = list_delete_ptr(stage->rel->pathlist, (Path *) stock);
}

/* A subquery under a join or a sort is not told of the LIMIT, and would keep only its cheapest. */
static void
keep_fast_starters(UpperStage *stage)
{
	stage->rel->consider_startup = true;
	fetch_upper_rel(stage->root, UPPERREL_FINAL, NULL)->consider_startup = true;
	if (stage->root->parse->sortClause != NIL)
		fetch_upper_rel(stage->root, UPPERREL_ORDERED, NULL)->consider_startup = true;
}

/* An upper relation that no real one can be mistaken for holds the stage for plan_lookups(). */
static RelOptInfo *
stage_holder(PlannerInfo *root)
{
	return fetch_upper_rel(root, UPPERREL_PARTIAL_DISTINCT, bms_make_singleton(0));
}

const UpperStage *
only_stage(PlannerInfo *root)
{
	const Query *parse = root->parse;
	int nstages = (parse->hasAggs || parse->groupClause != NIL) + parse->hasWindowFuncs +
				  (parse->distinctClause != NIL);

	return nstages == 1 && parse->limitCount == NULL && parse->limitOffset == NULL &&
				   !parse->hasTargetSRFs && parse->rowMarks == NIL
			   ? stage_holder(root)->fdw_private
			   : NULL;
}

void
stage_finish(UpperStage *stage, bool replaces)
{
	RelOptInfo *rel = stage->rel;
	ListCell *cell;

	if (stage->offers != NIL && keeps_stock_price(stage))
		adopt_stock_price(stage, replaces);
	if (stage->root->parent_root != NULL)
		stage_holder(stage->root)->fdw_private =
			memcpy(palloc(sizeof(UpperStage)), stage, sizeof(UpperStage));
	if (stage->offers == NIL)
	{
		report_decision("no node: none applies, or it is disabled");
		return;
	}
	drop_slow_starters(stage, replaces);
	if (stage->offers == NIL)
	{
		report_decision("no node: the stock plan may stop early under a LIMIT");
		return;
	}
	report_decision("for %.0f rows in %.0f groups, the best plan with nodes costs %.0f, and the "
					"stock plan %.0f",
					stage->rows, stage->groups, cheapest_for_fraction(stage->offers, 0)->total_cost,
					stage->stock->total_cost);

	if (stage->consumer.wanted > 0)
		keep_fast_starters(stage);
	if (replaces || nodes_are_forced())
		rel->pathlist = rel->partial_pathlist = NIL;
	foreach(cell, stage->offers)
		add_path(rel, lfirst(cell));

	/* add_partial_path() frees a path that loses, and a Gather still points to this one. */
	if (stage->partial_offer != NULL && rel->partial_pathlist == NIL &&
		!stage->root->parse->hasTargetSRFs && !has_fallible_init_plan(stage->root))
	{
		rel->consider_parallel = true;
		add_partial_path(rel, stage->partial_offer);
	}
}

bool
group_sort_is_allowed(void)
{
	return topn_settings.group_sort && (enable_sort || nodes_are_forced());
}
