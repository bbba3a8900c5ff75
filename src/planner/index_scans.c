/*
 * index_scans.c
 *		Reuses the server's matching of conditions to indexes, for tables and their partitions.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "optimizer/appendinfo.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/costs.h"
#include "planner/index_scans.h"
#include "planner/limit.h"
#include "planner/node_path.h"
#include "planner/tables.h"
#include "query/effects.h"

/*
 * The paths that the planner made earlier may have lost to a sequential scan, and are gone.  So it
 * plans again, for a copy of the relation that has just the one index and no paths.
 */
List *
stock_index_scans(const UpperStage *stage, IndexOptInfo **index, bool for_joins)
{
	RelOptInfo rel = *(*index)->rel;
	IndexOptInfo *unordered = makeNode(IndexOptInfo);
	List *scans = NIL;
	ListCell *cell;

	if (stage->lookup_conditions != NIL)
	{
		*index = memcpy(palloc(sizeof(IndexOptInfo)), *index, sizeof(IndexOptInfo));
		(*index)->indrestrictinfo =
			list_concat_copy((*index)->indrestrictinfo, stage->lookup_conditions);
	}
	*unordered = **index;
	unordered->amhasgetbitmap = false;
	unordered->sortopfamily = NULL;
	rel.indexlist = list_make1(unordered);
	rel.pathlist = rel.partial_pathlist = NIL;
	rel.joininfo = for_joins ? rel.joininfo : NIL;
	rel.has_eclass_joins &= for_joins;
	rel.consider_parallel = false;
	create_index_paths(stage->root, &rel);
	foreach(cell, rel.pathlist)
		if (IsA(lfirst(cell), IndexPath) &&
			(((Path *) lfirst(cell))->param_info != NULL) == for_joins)
			scans = lappend(scans, lfirst(cell));
	return scans;
}

List *
usable_indexes(const UpperStage *stage)
{
	const RelOptInfo *rel = stage->input_rel;
	List *indexes = NIL;
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (index->relam == BTREE_AM_OID && (index->indpred == NIL || index->predOK))
			indexes = lappend(indexes, index);
	}
	if (indexes == NIL || planner_rt_fetch(rel->relid, stage->root)->tablesample != NULL ||
		!index_scans_are_allowed(rel))
		return NIL;
	return indexes;
}

static void *
in_child(PlannerInfo *root, const void *node, AppendRelInfo *link)
{
	return adjust_appendrel_attrs(root, (Node *) node, 1, &link);
}

static List *
keys_in_child(PlannerInfo *root, const List *keys, AppendRelInfo *link)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		PlanKey *key = memcpy(palloc(sizeof(PlanKey)), lfirst(cell), sizeof(PlanKey));

		key->expr = in_child(root, key->expr, link);
		result = lappend(result, key);
	}
	return result;
}

/* The same stage over one partition. */
static UpperStage
stage_of_child(const UpperStage *stage, AppendRelInfo *link)
{
	PlannerInfo *root = stage->root;
	UpperStage child = *stage;
	ListCell *cell;

	child.input_rel = child.rel = root->simple_rel_array[link->child_relid];
	child.target = copy_pathtarget(stage->target);
	child.target->exprs = in_child(root, stage->target->exprs, link);
	child.positions.expr = in_child(root, stage->positions.expr, link);
	child.lookup_conditions = in_child(root, stage->lookup_conditions, link);
	child.pruning.group_keys = keys_in_child(root, stage->pruning.group_keys, link);
	child.pruning.ends = NIL;
	foreach(cell, stage->pruning.ends)
	{
		const GroupEnd *end = lfirst(cell);

		child.pruning.ends =
			lappend(child.pruning.ends, make_group_end(keys_in_child(root, end->order_keys, link),
													   keys_in_child(root, end->tie_keys, link),
													   in_child(root, end->filter, link)));
	}
	return child;
}

/* Returns NULL if the partition's rows would lack their positions. */
static Path *
read_whole(const UpperStage *stage)
{
	Path *path = with_columns(stage, stage->input_rel->cheapest_total_path, stage->target);

	if (stage->positions.tables == NIL)
		return path;
	return shows_positions(path)
			   ? carry_positions(stage->root, path, stage->positions, DEMAND_ALL_UNLESS_CURSOR)
			   : NULL;
}

/* A page can be read from a merge of the partitions, if each has the same order. */
static Path *
append_children(const UpperStage *stage, List *subpaths)
{
	const Path *first = linitial(subpaths);
	List *pathkeys = stage->consumer.wanted > 0 ? first->pathkeys : NIL;
	Path *append;
	ListCell *cell;

	foreach(cell, subpaths)
		if (!pathkeys_contained_in(pathkeys, ((Path *) lfirst(cell))->pathkeys))
			pathkeys = NIL;
	append = pathkeys != NIL ? (Path *) create_merge_append_path(stage->root, stage->input_rel,
																 subpaths, pathkeys, NULL)
							 : (Path *) create_append_path(stage->root, stage->input_rel, subpaths,
														   NIL, NIL, NULL, 0, false, -1);
	append->pathtarget = stage->target;
	if (list_length(first->pathtarget->exprs) > list_length(stage->target->exprs))
		append->pathtarget = target_with(stage->target, list_make1(stage->positions.expr));
	return append;
}

static bool
is_union_all(const UpperStage *stage)
{
	const RangeTblEntry *rte = planner_rt_fetch(stage->input_rel->relid, stage->root);

	return rte->rtekind == RTE_SUBQUERY && rte->inh;
}

static bool
has_volatile_condition(PlannerInfo *root, const RelOptInfo *rel)
{
	return is_volatile(root, (Node *) extract_actual_clauses(rel->baserestrictinfo, false));
}

Path *
plan_each_table(UpperStage *stage, TablePlanner planner)
{
	List *subpaths = NIL;
	bool gains = false;
	bool beats_index_scans = true;
	ListCell *cell;

	check_stack_depth();
	if (!is_union_all(stage) && !has_only_stock_scans(stage->root, stage->input_rel))
		return NULL;
	if (!planner_rt_fetch(stage->input_rel->relid, stage->root)->inh)
		return has_volatile_condition(stage->root, stage->input_rel) ? NULL : planner(stage);
	foreach(cell, live_children(stage->root, stage->input_rel))
	{
		UpperStage child = stage_of_child(stage, lfirst(cell));
		Path *path = plan_each_table(&child, planner);

		if (path != NULL && (stage->lookup_conditions != NIL || stage->input_order != NULL ||
							 stage->consumer.wanted > 0 || nodes_are_forced() ||
							 path->total_cost < child.input_rel->cheapest_total_path->total_cost))
			gains = true;
		else if (stage->lookup_conditions != NIL || stage->input_order != NULL ||
				 (path = read_whole(&child)) == NULL)
			return NULL;
		beats_index_scans &= child.skip_beats_index_scan;
		subpaths = lappend(subpaths, path);
	}
	stage->skip_beats_index_scan = gains && beats_index_scans;
	return gains ? append_children(stage, subpaths) : NULL;
}

const char *
obstacle_to_index_scans(const UpperStage *stage)
{
	const RelOptInfo *rel = stage->input_rel;

	if (rel->reloptkind != RELOPT_BASEREL ||
		(rel->rtekind != RTE_RELATION && !is_union_all(stage)) ||
		!bms_is_empty(rel->lateral_relids))
		return "the input is not a single table";
	if (rel->indexlist == NIL && !planner_rt_fetch(rel->relid, stage->root)->inh)
		return "the table has no index";
	if (!is_union_all(stage) && !has_only_stock_scans(stage->root, rel))
		return "the table is not a plain one, or another extension has planned its scan";
	if (is_volatile(stage->root, (Node *) stage->target->exprs) ||
		has_volatile_condition(stage->root, rel))
		return "a volatile expression must see every row";
	if (stage->root->parse->hasTargetSRFs)
		return "the query calls a set-returning function";
	return NULL;
}

/* If a leading column has no condition, the scan reads or skips through the whole index. */
static bool
takes_one_descent(const IndexPath *scan)
{
	int next_column = 0;
	ListCell *cell;

	foreach(cell, scan->indexclauses)
	{
		if (lfirst_node(IndexClause, cell)->indexcol > next_column)
			return false;
		next_column = lfirst_node(IndexClause, cell)->indexcol + 1;
	}
	return true;
}

/* For "< ANY (...)", B-tree raises an error unless the column has the opposite operator too. */
static bool
lacks_operators(const IndexPath *scan)
{
	const IndexOptInfo *index = scan->indexinfo;
	ListCell *cell;

	foreach(cell, scan->indexclauses)
	{
		const IndexClause *clause = lfirst(cell);
		const Oid family = index->opfamily[clause->indexcol];
		const Oid type = index->opcintype[clause->indexcol];

		if (index->relam == BTREE_AM_OID && IsA(clause->rinfo->clause, ScalarArrayOpExpr) &&
			(!OidIsValid(get_opfamily_member(family, type, type, BTLessStrategyNumber)) ||
			 !OidIsValid(get_opfamily_member(family, type, type, BTGreaterStrategyNumber))))
			return true;
	}
	return false;
}

static bool
uses_lookup_condition(const UpperStage *stage, const IndexPath *scan)
{
	ListCell *cell;

	foreach(cell, scan->indexclauses)
		if (list_member_ptr(stage->lookup_conditions, lfirst_node(IndexClause, cell)->rinfo))
			return true;
	return false;
}

static Path *
plan_lookup_scan(UpperStage *stage)
{
	Path *best = NULL;
	ListCell *cell;

	foreach(cell, usable_indexes(stage))
	{
		IndexOptInfo *index = lfirst(cell);
		List *scans = stock_index_scans(stage, &index, false);
		Path *scan = scans != NIL ? linitial(scans) : NULL;

		if (scan == NULL || !uses_lookup_condition(stage, (IndexPath *) scan) ||
			lacks_operators((IndexPath *) scan))
			continue;
		if (takes_one_descent((IndexPath *) scan))
			cost_lookup_scan((IndexPath *) scan, stage->lookup_correction);
		if (best == NULL || scan->total_cost < best->total_cost)
			best = scan;
	}
	if (best == NULL)
		return NULL;
	best->parent = stage->input_rel;
	best->pathtarget = stage->target;
	best->rows = clamp_row_est(best->rows * stage->lookup_share);
	best->total_cost += (stage->lookup_skew - 1) * (best->total_cost - best->startup_cost);
	return best;
}

List *
lookup_scans(const UpperStage *stage)
{
	UpperStage copy = *stage;
	Path *scan = plan_each_table(&copy, plan_lookup_scan);

	return scan != NULL ? list_make1(scan) : NIL;
}

List *
scan_filters(const IndexPath *scan)
{
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, scan->indexinfo->indrestrictinfo)
		if (!lfirst_node(RestrictInfo, cell)->pseudoconstant &&
			!is_redundant_with_indexclauses(lfirst(cell), scan->indexclauses))
			filters = lappend(filters, lfirst(cell));
	return filters;
}
