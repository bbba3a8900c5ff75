/*
 * skip.c
 *		Builds the index scans under GroupSkip, and estimates what they read.
 *
 * GroupSkip may emit a superset, so each partition of a table is pruned by itself.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "query/effects.h"
#include "planner/index_match.h"
#include "planner/paths.h"
#include "planner/skip.h"

/* Without statistics we assume groups this small, since a mistake the other way is costly. */
#define GUESSED_GROUP_SIZE 10

/*
 * Has the planner match the table's conditions to one index.  The paths that it
 * made earlier may have lost to a sequential scan, and are gone.  Returns NULL
 * if there are no index conditions and the scan cannot be index-only.
 */
static IndexPath *
plan_stock_scan(PlannerInfo *root, const IndexOptInfo *index)
{
	RelOptInfo rel = *index->rel;
	IndexOptInfo *plain = makeNode(IndexOptInfo);

	*plain = *index;
	plain->amhasgetbitmap = false;
	plain->sortopfamily = NULL;
	rel.indexlist = list_make1(plain);
	rel.pathlist = rel.partial_pathlist = rel.joininfo = NIL;
	rel.has_eclass_joins = rel.consider_parallel = false;
	create_index_paths(root, &rel);
	return rel.pathlist != NIL ? linitial_node(IndexPath, rel.pathlist) : NULL;
}

/* Counts the groups that the scan meets, whether or not any of their rows qualify. */
static double
count_groups(PlannerInfo *root, List *exprs, const IndexPath *scan, List *conditions)
{
	RelOptInfo *rel = scan->path.parent;
	double qualifying_rows = rel->rows;
	double tuples = clamp_row_est(rel->tuples);
	EstimationInfo info;
	double groups;

	rel->rows = tuples;
	groups = estimate_num_groups(root, exprs, tuples, NULL, &info);
	rel->rows = qualifying_rows;
	if (info.flags & SELFLAG_USED_DEFAULT)
		groups = Max(groups, tuples / GUESSED_GROUP_SIZE);
	return clamp_row_est(
		groups * clauselist_selectivity(root, conditions, (int) rel->relid, JOIN_INNER, NULL));
}

/* The share of the groups that pass the filters on group columns.  The others are read whole. */
static Selectivity
group_filter_selectivity(PlannerInfo *root, List *exprs, const IndexPath *scan)
{
	Index relid = scan->path.parent->relid;
	Bitmapset *group_columns = NULL;
	List *filters = NIL;
	ListCell *cell;

	pull_varattnos((Node *) exprs, relid, &group_columns);
	foreach(cell, scan->indexinfo->indrestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);
		Bitmapset *columns = NULL;

		pull_varattnos((Node *) condition->clause, relid, &columns);
		if (bms_overlap(columns, group_columns) &&
			!is_redundant_with_indexclauses(condition, scan->indexclauses))
			filters = lappend(filters, condition);
	}
	return clauselist_selectivity(root, filters, (int) relid, JOIN_INNER, NULL);
}

static SkipEstimate
estimate_skipping(const Task *task, const Match *match, const IndexPath *scan)
{
	const Job *job = &match->job;
	RelOptInfo *rel = scan->path.parent;
	double kept = estimate_kept_per_group(task, job, match->target);
	List *exprs = key_exprs(job->group_keys, match->target);
	List *group_conditions = NIL;
	SkipEstimate estimate;
	Selectivity passing_groups;
	bool peeks = false;
	ListCell *cell;

	foreach(cell, scan->indexclauses)
	{
		IndexClause *clause = lfirst(cell);

		if (clause->indexcol < list_length(exprs))
			group_conditions = lappend(group_conditions, clause->rinfo);
		else
			peeks = true;
	}
	passing_groups = group_filter_selectivity(task->root, exprs, scan);

	estimate.entries = clamp_row_est(scan->indexselectivity * rel->tuples);
	estimate.groups = count_groups(task->root, exprs, scan, group_conditions);
	estimate.descents = estimate.groups * (1 + peeks);
	estimate.rows = Min(estimate.groups * kept, rel->rows);
	estimate.read =
		estimate.entries * Min(1, estimate.rows / clamp_row_est(rel->rows) + 1 - passing_groups);
	return estimate;
}

static Path *
skip_over_index(const Task *task, Match *match, PathTarget *target)
{
	IndexPath *stock = plan_stock_scan(task->root, match->index);
	IndexPath *scan = create_index_path(
		task->root, match->index, stock ? usable_index_clauses(match, stock->indexclauses) : NIL,
		NIL, NIL, NIL, match->direction, stock && stock->path.pathtype == T_IndexOnlyScan, NULL, 1,
		false);
	SkipEstimate estimate = estimate_skipping(task, match, scan);
	Path *path;

	scan->path.pathtarget = match->target;
	path = create_group_skip_path(task->root, &match->job, scan, target, &estimate);
	path->pathkeys = build_index_pathkeys(task->root, match->index, match->direction);
	return path;
}

static bool
has_volatile_condition(PlannerInfo *root, const RelOptInfo *rel)
{
	return is_volatile(root, (Node *) extract_actual_clauses(rel->baserestrictinfo, false));
}

static Path *
skip_over_table(Task *task, RelOptInfo *rel, PathTarget *target)
{
	List *group_keys = unpinned_keys(task->job.group_keys, target, rel);
	List *order_keys =
		unpinned_keys(list_difference(task->job.order_keys, task->job.group_keys), target, rel);
	Path *best = NULL;
	ListCell *cell;

	/* All rows of a group tie, so there is nothing to skip. */
	if (order_keys == NIL && task->job.ranking != RANKING_ROW_NUMBER)
		return NULL;
	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		Match match = {index, target, task->job, ForwardScanDirection, false};
		Path *path;

		if (index->relam != BTREE_AM_OID || (index->indpred != NIL && !index->predOK) ||
			!match_index(&match, group_keys, order_keys))
			continue;
		path = skip_over_index(task, &match, target);
		if (best != NULL && best->total_cost <= path->total_cost)
			continue;
		best = path;
		if (rel == task->input_rel)
			task->exact_input = match.exact ? path : NULL;
	}
	return best;
}

static Path *skip_over_rel(Task *task, RelOptInfo *rel, PathTarget *target);

/* A child without a fitting index, or too small to gain, is read whole. */
static Path *
skip_over_children(Task *task, RelOptInfo *rel, PathTarget *target)
{
	PlannerInfo *root = task->root;
	List *subpaths = NIL;
	bool skips = false;
	Path *append;
	ListCell *cell;

	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *link = lfirst(cell);
		RelOptInfo *child = root->simple_rel_array[link->child_relid];
		PathTarget *child_target;
		Path *whole;
		Path *path;

		if (link->parent_relid != rel->relid || child == NULL || IS_DUMMY_REL(child))
			continue;
		child_target = copy_pathtarget(target);
		child_target->exprs =
			(List *) adjust_appendrel_attrs(root, (Node *) target->exprs, 1, &link);
		whole = child->cheapest_total_path;
		path = skip_over_rel(task, child, child_target);
		if (path != NULL &&
			(topn_settings.mode == MODE_FORCE || path->total_cost < whole->total_cost))
			skips = true;
		else
			path = (Path *) create_projection_path(root, child, whole, child_target);
		subpaths = lappend(subpaths, path);
	}
	if (!skips)
		return NULL;
	append = (Path *) create_append_path(root, rel, subpaths, NIL, NIL, NULL, 0, false, -1);
	append->pathtarget = target;
	return append;
}

static Path *
skip_over_rel(Task *task, RelOptInfo *rel, PathTarget *target)
{
	RangeTblEntry *rte = planner_rt_fetch(rel->relid, task->root);

	check_stack_depth();
	if (!bms_is_empty(rel->lateral_relids) || has_volatile_condition(task->root, rel))
		return NULL;
	if (rte->inh)
		return skip_over_children(task, rel, target);
	return rte->tablesample == NULL ? skip_over_table(task, rel, target) : NULL;
}

Path *
create_skipping_path(Task *task)
{
	Path *path = NULL;

	if (task->input_rel->reloptkind != RELOPT_BASEREL)
		report_decision("no GroupSkip: the input is not a single table");
	else if (!enable_indexscan && topn_settings.mode != MODE_FORCE)
		report_decision("no GroupSkip: enable_indexscan is off");
	else if (is_volatile(task->root, (Node *) task->target->exprs) ||
			 has_volatile_condition(task->root, task->input_rel))
		report_decision("no GroupSkip: a volatile expression must see every row");
	else if (task->root->parse->hasTargetSRFs)
		report_decision("no GroupSkip: the query calls a set-returning function");
	else
	{
		path = skip_over_rel(task, task->input_rel, task->target);
		if (path == NULL)
			report_decision("no GroupSkip: no B-tree index starts with the group keys and "
							"continues with the order");
	}
	return path;
}
