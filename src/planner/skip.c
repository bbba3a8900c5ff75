/*
 * skip.c
 *		Matches a job to a B-tree index, and builds the index scan under GroupSkip.
 *
 * GroupSkip may emit a superset, which lets many indexes serve.  The columns
 * before the order keys may include more than the group keys, because the best
 * N of each finer group include the best N of the whole.  The index may stop
 * short of the last order keys, if we keep the rows that tie on the others.
 * And each partition of a table can be pruned by itself.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "compat.h"
#include "core/relabel.h"
#include "planner/effects.h"
#include "planner/paths.h"
#include "planner/skip.h"

/* Without statistics we assume groups this small, since a mistake the other way is costly. */
#define GUESSED_GROUP_SIZE 10

/* How a job maps onto an index. */
typedef struct Match
{
	IndexOptInfo *index;
	PathTarget *target; /* the input's columns, and then any others that the job needs */
	Job job;
	ScanDirection direction;
	bool exact; /* does the node emit no more than the task's bound admits? */
} Match;

static Expr *
index_column(const IndexOptInfo *index, int column)
{
	return list_nth_node(TargetEntry, index->indextlist, column)->expr;
}

static bool
same_equality(Oid a, Oid b)
{
	return a == b || (OidIsValid(a) && OidIsValid(b) && get_collation_isdeterministic(a) &&
					  get_collation_isdeterministic(b));
}

/* Does a condition "key = constant" leave the key a single value? */
static bool
is_pinned(const SortGroupClause *key, const PathTarget *target, const RelOptInfo *rel)
{
	Expr *expr = key_expr(key, target);
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
	{
		OpExpr *clause = (OpExpr *) lfirst_node(RestrictInfo, cell)->clause;

		if (!is_opclause(clause) || clause->opno != key->eqop ||
			!same_equality(clause->inputcollid, exprCollation((Node *) expr)))
			continue;
		for (int side = 0; side < 2; side++)
			if (equal(strip_relabeling(list_nth(clause->args, side)), strip_relabeling(expr)) &&
				is_pseudo_constant_clause(list_nth(clause->args, 1 - side)))
				return true;
	}
	return false;
}

static List *
unpinned_keys(List *keys, const PathTarget *target, const RelOptInfo *rel)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, keys)
		if (!is_pinned(lfirst(cell), target, rel))
			result = lappend(result, lfirst(cell));
	return result;
}

/* Are rows that are equal in an index column equal on a key? */
static bool
column_groups(const Match *match, int column, const SortGroupClause *key)
{
	const IndexOptInfo *index = match->index;
	Expr *expr = key_expr(key, match->target);

	return equal(strip_relabeling(expr), strip_relabeling(index_column(index, column))) &&
		   get_op_opfamily_strategy(key->eqop, index->opfamily[column]) == BTEqualStrategyNumber &&
		   same_equality(exprCollation((Node *) expr), index->indexcollations[column]);
}

/* The direction in which an index column has a key's values best first, if any. */
static ScanDirection
column_direction(const Match *match, int column, const SortGroupClause *key)
{
	const IndexOptInfo *index = match->index;
	Expr *expr = key_expr(key, match->target);
	int strategy;

	if (!equal(strip_relabeling(expr), strip_relabeling(index_column(index, column))) ||
		exprCollation((Node *) expr) != index->indexcollations[column])
		return NoMovementScanDirection;
	strategy = get_op_opfamily_strategy(key->sortop, index->opfamily[column]);
	if (strategy == InvalidStrategy)
		return NoMovementScanDirection;
	return (strategy == BTGreaterStrategyNumber) == index->reverse_sort[column]
			   ? ForwardScanDirection
			   : BackwardScanDirection;
}

static bool
nulls_are_misplaced(const Match *match, int column, const SortGroupClause *key)
{
	bool nulls_first =
		match->index->nulls_first[column] != ScanDirectionIsBackward(match->direction);

	return nulls_first != key->nulls_first;
}

/* A group key that tells values apart as an index column does. */
static SortGroupClause *
make_column_key(Match *match, int column)
{
	const IndexOptInfo *index = match->index;
	SortGroupClause *key = makeNode(SortGroupClause);
	Expr *expr = index_column(index, column);
	Oid type = index->opcintype[column];

	if (exprCollation((Node *) expr) != index->indexcollations[column])
		expr = (Expr *) makeRelabelType(expr, exprType((Node *) expr), exprTypmod((Node *) expr),
										index->indexcollations[column], COERCE_IMPLICIT_CAST);
	key->tleSortGroupRef = target_column(match->target, expr);
	key->eqop = get_opfamily_member(index->opfamily[column], type, type, BTEqualStrategyNumber);
	key->sortop = get_opfamily_member(index->opfamily[column], type, type, BTLessStrategyNumber);
	return key;
}

/* Counts the columns before the order keys.  Returns -1 unless they cover the group keys. */
static int
count_group_columns(const Match *match, List *group_keys, List *order_keys)
{
	group_keys = list_copy(group_keys);
	for (int column = 0;; column++)
	{
		ListCell *cell;

		if (group_keys == NIL && order_keys == NIL)
			return column;
		if (column == match->index->nkeycolumns)
			return -1;
		if (group_keys == NIL &&
			column_direction(match, column, linitial(order_keys)) != NoMovementScanDirection)
			return column;
		foreach(cell, group_keys)
			if (column_groups(match, column, lfirst(cell)))
				group_keys = foreach_delete_current(group_keys, cell);
	}
}

static bool
match_index(Match *match, List *group_keys, List *order_keys)
{
	Job *job = &match->job;
	int ngroup = count_group_columns(match, group_keys, order_keys);
	int norder = 0;

	if (ngroup < 0)
		return false;
	match->target = copy_pathtarget(match->target);
	job->group_keys = NIL;
	match->exact = true;
	for (int column = 0; column < ngroup; column++)
	{
		SortGroupClause *key = make_column_key(match, column);
		bool is_group_key = false;
		ListCell *cell;

		foreach(cell, group_keys)
			is_group_key |= column_groups(match, column, lfirst(cell));
		match->exact &= is_group_key || is_pinned(key, match->target, match->index->rel);
		job->group_keys = lappend(job->group_keys, key);
	}

	match->direction = ForwardScanDirection;
	if (order_keys != NIL)
	{
		match->direction = column_direction(match, ngroup, linitial(order_keys));
		job->nulls_misplaced = nulls_are_misplaced(match, ngroup, linitial(order_keys));
		norder++;
	}
	for (; norder < list_length(order_keys) && ngroup + norder < match->index->nkeycolumns;
		 norder++)
		if (column_direction(match, ngroup + norder, list_nth(order_keys, norder)) !=
				match->direction ||
			nulls_are_misplaced(match, ngroup + norder, list_nth(order_keys, norder)))
			break;
	job->order_keys = list_truncate(list_copy(order_keys), norder);
	if (norder < list_length(order_keys))
		job->ranking = Max(job->ranking, RANKING_RANK);
	match->exact &= norder == list_length(order_keys) && !job->nulls_misplaced;
	return true;
}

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

static bool
is_exact_equality(const IndexOptInfo *index, int column, Oid opno)
{
	Oid left;
	Oid right;

	op_input_types(opno, &left, &right);
	return get_op_opfamily_strategy(opno, index->opfamily[column]) == BTEqualStrategyNumber &&
		   index_equality_is_exact(index->opfamily[column], index->opcintype[column], right);
}

/*
 * Picks the index conditions that GroupSkip can combine with its own; the rest
 * become filters.  An array would upset the order of the scan, so we take only
 * one that the node can step through: on a group column, after equalities.
 */
static List *
usable_index_clauses(const Match *match, List *clauses)
{
	List *usable = NIL;
	int equal_columns = 0;
	bool has_array = false;
	ListCell *cell;

	foreach(cell, clauses)
	{
		IndexClause *clause = lfirst(cell);
		Node *qual = (Node *) linitial_node(RestrictInfo, clause->indexquals)->clause;
		int column = clause->indexcol;

		if (IsA(qual, ScalarArrayOpExpr) && !has_array && column <= equal_columns &&
			column < list_length(match->job.group_keys) &&
			is_exact_equality(match->index, column, ((ScalarArrayOpExpr *) qual)->opno))
			has_array = true;
		else if (!IsA(qual, OpExpr) && !IsA(qual, NullTest))
			continue;
		if (IsA(qual, OpExpr) && column == equal_columns &&
			is_exact_equality(match->index, column, ((OpExpr *) qual)->opno))
			equal_columns++;
		usable = lappend(usable, clause);
	}
	return usable;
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
	List *exprs = NIL;
	List *group_conditions = NIL;
	SkipEstimate estimate;
	Selectivity passing_groups;
	bool peeks = false;
	ListCell *cell;

	foreach(cell, job->group_keys)
		exprs = lappend(exprs, key_expr(lfirst(cell), match->target));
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
