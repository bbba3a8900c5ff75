/*
 * skip.c
 *		Builds the paths of GroupSkip, and estimates what they read.
 *
 *		GroupSkip
 *		  Index Scan		steered by the node
 *		  Seq Scan			its way out: the table's cheapest path, run if skipping does not pay
 *
 * GroupSkip may emit a superset, so each partition of a table is pruned by itself.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "planner/costs.h"
#include "planner/estimates.h"
#include "planner/index_match.h"
#include "planner/index_scans.h"
#include "planner/limit.h"
#include "planner/skip.h"
#include "planner/tables.h"
#include "query/effects.h"
#include "query/keys.h"

/* At up to this part of the cost of a scan, skipping is chosen without any bet. */
#define CLEAR_WIN 0.5

/* And at this part, not even a scan in workers could compete. */
#define UNRIVALED_SHARE 0.1

/* With a way out, we bet on the fewest groups possible if losing costs only this part of a scan. */
#define AFFORDABLE_BET 0.1

/* Stepping through a group of up to this many entries takes the place of a descent. */
#define STEPPED_ENTRIES 16

/* A filter whose value is not known yet may make the node cost this part of a scan. */
#define UNKNOWN_FILTER_SHARE 0.95

/*
 * A lookup has no way out.  It is priced as if this part of the rows that fail its filter came
 * first.
 */
#define FAILING_FIRST_SHARE 0.8

/* Passing over an entry within the index takes this part of the time of being given one. */
#define SEARCHED_ENTRY_SHARE 0.3

/*
 * Counts the values of some index columns, whether or not any of their rows qualify.  A partition
 * that has no statistics yet is taken to have at least the groups of its whole table.
 */
static double
count_values(const UpperStage *stage, RelOptInfo *rel, List *exprs)
{
	double qualifying_rows = rel->rows;
	EstimationInfo info;
	double values;

	rel->rows = clamp_row_est(rel->tuples);
	values = estimate_num_groups(stage->root, exprs, rel->rows, NULL, &info);
	if ((info.flags & SELFLAG_USED_DEFAULT) && IS_OTHER_REL(rel) && !stage->groups_guessed)
		values = Max(values, Min(stage->groups, rel->rows));
	rel->rows = qualifying_rows;
	return values;
}

/* If hopeful, the free columns are taken to be so closely related that one decides the others. */
static double
count_groups(const UpperStage *stage, const IndexMatch *match, bool hopeful)
{
	PlannerInfo *root = stage->root;
	RelOptInfo *rel = match->index->rel;
	double values = 1;
	ListCell *cell;

	if (!hopeful)
		values = count_values(stage, rel, match->free_columns);
	else
		foreach(cell, match->free_columns)
		{
			double of_column = count_values(stage, rel, list_make1(lfirst(cell)));

			values = Max(values, of_column);
		}
	return match->passes *
		   clamp_row_est(values * clauselist_selectivity(root, match->group_conditions,
														 (int) rel->relid, JOIN_INNER, NULL));
}

/* With an index on (a, b) and "b = 5", each value of a is searched for its first such entry. */
static double
count_searched_entries(PlannerInfo *root, const IndexMatch *match)
{
	const RelOptInfo *rel = match->index->rel;
	List *others = NIL;
	ListCell *cell;

	if (match->searched_conditions == NIL)
		return 0;
	foreach(cell, match->clauses)
	{
		const IndexClause *clause = lfirst(cell);

		if (clause->indexcol < match->spec.ngroup &&
			!list_member_ptr(match->searched_conditions, clause->rinfo))
			others = lappend(others, clause->rinfo);
	}
	return match->index->tuples *
		   clauselist_selectivity(root, others, (int) rel->relid, JOIN_INNER, NULL);
}

static SkipEstimate
estimate_skipping(const UpperStage *stage, const IndexMatch *match, const IndexPath *scan,
				  double groups)
{
	PlannerInfo *root = stage->root;
	const SkipSpec *spec = &match->spec;
	const RelOptInfo *rel = scan->path.parent;
	const double entries = clamp_row_est(scan->indexselectivity * rel->tuples);
	const Selectivity passing =
		clauselist_selectivity(root, scan_filters(scan), (int) rel->relid, JOIN_INNER, NULL);
	SkipEstimate estimate = {match->has_order_conditions ? groups : Min(groups, entries)};
	const double group_entries = Max(entries / estimate.groups, 1);

	if (match->free_columns != NIL && group_entries <= STEPPED_ENTRIES &&
		!match->has_order_conditions)
		estimate.entries = entries;
	else if (match->free_columns != NIL)
		estimate.descents = estimate.groups;
	for (int e = 0; e < spec->nends; e++)
	{
		const SkipEnd *end = &spec->ends[e];
		GroupEnd matched = {
			key_range(((GroupEnd *) list_nth(match->ends, e))->order_keys, 0, end->norder)};
		bool is_settled =
			end->by_position && spec->ngroup + end->norder == match->index->nkeycolumns;
		double kept =
			estimate_kept_per_group(stage, &matched, end->keeps_ties && !end->by_position);
		double share =
			passing * (end->filter != NULL ? clause_selectivity(root, (Node *) end->filter,
																(int) rel->relid, JOIN_INNER, NULL)
										   : 1);
		double fetches = Min(kept / Max(share, 1 / group_entries), group_entries);
		double ties =
			end->by_position && !is_settled ? estimate_kept_per_group(stage, &matched, true) : 0;

		if (scan->path.param_info != NULL || stage->lookup_conditions != NIL)
			fetches = Max(fetches, FAILING_FIRST_SHARE * (1 - share) * group_entries *
									   Max(stage->lookup_skew, 1));
		if (e > 0 || match->free_columns == NIL || end->direction != spec->direction)
			estimate.descents += estimate.groups;
		estimate.entries += estimate.groups * Max(fetches, Min(ties, group_entries));
		estimate.fetches += estimate.groups * fetches;
		estimate.rows += estimate.groups * Min(kept, Max(group_entries * passing, 1));
	}
	estimate.entries += SEARCHED_ENTRY_SHARE * count_searched_entries(root, match);
	estimate.rows = Min(estimate.rows, rel->rows * spec->nends);
	return estimate;
}

/* A scan that visits the table's rows can give any columns of them.  Returns NULL for others. */
static Path *
copy_heap_scan(const Path *path, PathTarget *target)
{
	const Size size = IsA(path, BitmapHeapPath) ? sizeof(BitmapHeapPath) : sizeof(IndexPath);
	Path *copy;

	if (path->pathtype != T_BitmapHeapScan && path->pathtype != T_IndexScan)
		return NULL;
	copy = memcpy(palloc(size), path, size);
	copy->pathtarget = target;
	return copy;
}

/*
 * The table's cheapest path, with the index scan's columns.  There is no way out where none can be
 * needed, none for a part of the table that another relation picks, which is as much as a stock
 * nested loop would read, and none if the input must be streamed.
 */
static Path *
plan_way_out(const UpperStage *stage, const IndexMatch *match, const IndexPath *scan)
{
	PathTarget *target = scan->path.pathtarget;
	Path *path = stage->input_rel->cheapest_total_path;
	bool can_stray = match->free_columns != NIL || scan_filters(scan) != NIL ||
					 pruning_has_filter(&stage->pruning);

	/* Through small groups the node steps, which is all that a scan of the same index could do. */
	can_stray &= !IsA(path, IndexPath) ||
				 ((IndexPath *) path)->indexinfo->indexoid != scan->indexinfo->indexoid;
	if (!can_stray || scan->path.param_info != NULL || stage->lookup_conditions != NIL ||
		stage->input_order != NULL)
		return NULL;
	if (target == pruning_target(stage) || equal(target->exprs, pruning_target(stage)->exprs))
		path = with_positions(stage->root, path, stage->positions);
	else
		path = copy_heap_scan(IsA(path, ProjectionPath) ? path_input(path) : path, target);
	if (path == NULL || path_is_disabled(path))
	{
		/* A projection above a one-time filter could not add columns of the table. */
		path = create_seqscan_path(stage->root, stage->input_rel, NULL, 0);
		path->pathtarget = target;
	}
	return with_columns(stage, path, target);
}

/* An Append above must find each key among the node's outputs. */
static List *
group_pathkeys(const UpperStage *stage, const IndexMatch *match)
{
	IndexOptInfo groups = *match->index;
	List *pathkeys;
	ListCell *cell;

	groups.nkeycolumns = match->spec.ngroup;
	pathkeys = build_index_pathkeys(stage->root, &groups, match->spec.direction);
	foreach(cell, pathkeys)
		if (find_computable_ec_member(stage->root, lfirst_node(PathKey, cell)->pk_eclass,
									  stage->target->exprs, groups.rel->relids, false) == NULL)
			return list_truncate(pathkeys, foreach_current_index(cell));
	return pathkeys;
}

/* Can the node pick each group's one best row by itself, so that nothing above need sort? */
static bool
can_be_exact(const UpperStage *stage, const NodeSpec *spec, const IndexOptInfo *index,
			 const List *pathkeys)
{
	const SkipEnd *end = &spec->skip.ends[0];
	const int norder = spec->npeer - spec->ngroup;

	return spec->skip.prunes && spec_rows_per_group(spec) == 1 && end->norder == norder &&
		   (!end->keeps_ties ||
			(end->by_position && spec->skip.ngroup + norder == index->nkeycolumns)) &&
		   spec->ngroup == list_length(stage->pruning.group_keys) &&
		   spec->ngroup == list_length(pathkeys) && IS_UPPER_REL(stage->rel);
}

/* The plan cache adopts a generic plan that merely looks cheap, so it must look its worst. */
static void
cost_with_bets(NodePath *path, const UpperStage *stage, const IndexMatch *match,
			   const IndexPath *scan)
{
	const SkipSpec *spec = &path->spec.skip;
	Path *result = &path->custom.path;
	bool has_way_out = list_length(path->custom.custom_paths) > 1;
	SkipEstimate estimate =
		estimate_skipping(stage, match, scan, count_groups(stage, match, false));

	cost_group_skip(path, &estimate);
	if (has_way_out && list_length(match->free_columns) > 1 &&
		spec->expected_cost > CLEAR_WIN * spec->scan_cost)
	{
		SkipEstimate hope = estimate_skipping(stage, match, scan, count_groups(stage, match, true));

		cost_group_skip(path, &hope);
		if (spec->expected_cost <= AFFORDABLE_BET * spec->scan_cost)
			estimate = hope;
		cost_group_skip(path, &estimate);
	}
	path->spec.groups = estimate.groups;
	if (has_way_out &&
		has_statement_parameter((Node *) extract_actual_clauses(scan_filters(scan), false)))
		result->total_cost = Max(result->total_cost, UNKNOWN_FILTER_SHARE * spec->scan_cost);
}

/* stock is the server's own scan of the index, or NULL.  Returns NULL if the index cannot serve. */
static NodePath *
create_group_skip_path(const UpperStage *stage, IndexMatch match, IndexOptInfo *index,
					   const IndexPath *stock)
{
	PathTarget *output = pruning_target(stage);
	NodeSpec spec = {NODE_GROUP_SKIP};
	IndexPath *scan;
	Path *way_out;
	NodePath *path;

	if (!match_index_clauses(&match, stage, stock != NULL ? stock->indexclauses : NIL))
		return NULL;
	scan = create_index_path(stage->root, index, match.clauses, NIL, NIL, NIL, match.spec.direction,
							 stock != NULL && stock->path.pathtype == T_IndexOnlyScan,
							 stock != NULL ? PATH_REQ_OUTER(&stock->path) : NULL, 1, false);
	scan->path.pathtarget = target_with(output, key_exprs(match.keys));
	way_out = plan_way_out(stage, &match, scan);

	describe_pruning(&spec, stage, match.keys);
	spec.skip = match.spec;
	spec.skip.prunes = pruning_has_one_plain_end(&stage->pruning);

	/* Without pruning, a way out must sort the whole table, and with a FILTER it is often taken. */
	spec.skip.keeps_order = spec.skip.prunes || way_out == NULL ||
							(stage->consumer.wanted > 0 && !pruning_has_filter(&stage->pruning));
	path = create_node_path(stage->root, stage->input_rel, &spec,
							way_out != NULL ? list_make2(scan, way_out) : list_make1(scan),
							target_with(stage->target, list_make1(stage->positions.expr)));
	path->custom.path.parallel_safe &= stage->lookup_conditions == NIL;
	if (spec.skip.keeps_order)
		path->custom.path.pathkeys = group_pathkeys(stage, &match);
	path->spec.skip.is_exact = can_be_exact(stage, &spec, index, path->custom.path.pathkeys);
	if (path->spec.skip.is_exact)
		path->custom.path.pathkeys =
			list_concat(path->custom.path.pathkeys,
						key_pathkeys(key_range(spec.keys, spec.ngroup, spec.npeer)));
	cost_with_bets(path, stage, &match, scan);
	return path;
}

static List *
skip_over_indexes(const UpperStage *stage, bool for_joins)
{
	List *paths = NIL;
	ListCell *cell;

	foreach(cell, usable_indexes(stage))
	{
		IndexOptInfo *index = lfirst(cell);
		IndexMatch match;
		List *scans;
		ListCell *scan;

		if (!match_index(&match, stage, index))
			continue;
		scans = stock_index_scans(stage, &index, for_joins);
		foreach(scan, scans != NIL || for_joins ? scans : list_make1(NULL))
			paths = lappend(paths, create_group_skip_path(stage, match, index, lfirst(scan)));
	}
	while (list_member_ptr(paths, NULL))
		paths = list_delete_ptr(paths, NULL);
	return paths;
}

static Path *
skip_over_table(UpperStage *stage)
{
	Path *best = NULL;
	ListCell *cell;

	foreach(cell, skip_over_indexes(stage, false))
		if (best == NULL || ((Path *) lfirst(cell))->total_cost < best->total_cost)
			best = lfirst(cell);
	stage->skip_beats_index_scan =
		best != NULL && best->total_cost < cost_of_not_skipping(as_node_path(best));

	/* Any other input is read whole, or in a lookup for a whole group. */
	stage->skip_beats_all =
		stage->skip_beats_index_scan && stage->input_order == NULL &&
		(stage->lookup_conditions != NIL
			 ? as_node_path(best)->spec.groups <= 1
			 : best->total_cost <
				   UNRIVALED_SHARE * stage->input_rel->cheapest_total_path->total_cost);
	return best;
}

List *
group_skip_paths(UpperStage *stage, bool for_joins)
{
	const char *obstacle;
	List *paths = NIL;
	Path *path;

	if (!topn_settings.group_skip || stage->pruning.weight != NULL ||
		(stage->positions.expr != NULL && stage->positions.tables == NIL))
		return NIL;
	obstacle = obstacle_to_index_scans(stage);
	path = obstacle == NULL ? plan_each_table(stage, skip_over_table) : NULL;
	if (obstacle == NULL && for_joins &&
		!planner_rt_fetch(stage->input_rel->relid, stage->root)->inh)
		paths = skip_over_indexes(stage, true);
	if (path == NULL && stage->lookup_conditions == NIL)
		report_decision("no GroupSkip: %s",
						obstacle != NULL
							? obstacle
							: "no B-tree index that may be scanned starts with the group "
							  "keys and continues with the order");
	return path != NULL ? lappend(paths, path) : paths;
}
