/*
 * index_match.c
 *		Maps a job's keys onto the columns of an index.
 *
 * GroupSkip may emit a superset, which lets many indexes serve.  The columns
 * before the order keys may include more than the group keys, because the best
 * N of each finer group include the best N of the whole.  And the index may stop
 * short of the last order keys, if we keep the rows that tie on the others.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"

#include "values/relabel.h"
#include "planner/index_match.h"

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

List *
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

bool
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
 * An array would upset the order of the scan, so we take only one that the node
 * can step through: on a group column, after equalities.
 */
List *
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
