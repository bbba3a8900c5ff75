/*
 * both_ends.c
 *		Proves that the middle of each group can be dropped.
 *
 * Say that a numbers a group's rows from one end and z from the other, under "a <= 2 OR z = 1".  If
 * two rows are kept at each end, a number is right if it is within 2, and otherwise still past 2.
 * So each arm of the condition keeps its value.  The numbers must then have no other use, whereas
 * is_first() and is_last() stay right for all rows.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"

#include "query/both_ends.h"
#include "query/keys.h"
#include "query/outer_query.h"
#include "values/fallible.h"
#include "window/catalog.h"

static bool
is_flag(const WindowFunction *function)
{
	return function->role == ROLE_IS_FIRST || function->role == ROLE_IS_LAST;
}

/* Does a window only count the rows of another's groups, from either end? */
static bool
counts_from_an_end(PlannerInfo *root, const Window *window, const Window *other)
{
	const int ngroup = window->ngroup;
	const PlanKey *key;
	const PlanKey *reversed;
	ListCell *cell;

	if (ngroup != other->ngroup || list_length(window->keys) == ngroup ||
		!keys_start_with(other->keys, key_range(window->keys, 0, ngroup)))
		return false;
	foreach(cell, window->functions)
	{
		const WindowFunction *function = find_window_function(lfirst(cell));

		if (function == NULL || !(is_flag(function) || (function->role == ROLE_RANKING &&
														function->ranking != RANKING_DENSE_RANK)))
			return false;
	}
	key = list_nth(other->keys, ngroup);
	reversed = reverse_key(root, list_nth(window->keys, ngroup));
	return keys_are_equal(key, list_nth(window->keys, ngroup)) ||
		   (reversed != NULL && keys_are_equal(key, reversed));
}

/* A whole-row reference to the subquery shows all its outputs. */
static bool
shows_a_number(Node *node, void *context)
{
	if (node != NULL && IsA(node, WindowFunc))
		return !is_flag(find_window_function((WindowFunc *) node));
	if (node != NULL && IsA(node, Var))
		return ((Var *) node)->varattno == InvalidAttrNumber;
	return expression_tree_walker(node, shows_a_number, context);
}

static bool
list_calls(Node *node, List **calls)
{
	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, list_calls, calls);
	*calls = list_append_unique(*calls, node);
	return false;
}

/* The greatest bound of the arms of an OR, if each has a constant one on a single call.  Else 0. */
static int
bound_of_arms(Node *condition)
{
	int greatest = 0;
	ListCell *cell;

	foreach(cell, is_orclause(condition) ? ((BoolExpr *) condition)->args : NIL)
	{
		const Const *bound = (Const *) bound_of_condition(lfirst(cell), false).expr;
		List *calls = NIL;

		list_calls(lfirst(cell), &calls);
		if (bound == NULL || !IsA(bound, Const) || list_length(calls) != 1)
			return 0;
		greatest = Max(greatest, DatumGetInt32(bound->constvalue));
	}
	return greatest;
}

int
rows_at_both_ends(PlannerInfo *root, const List *windows, const RelOptInfo *rel,
				  const List *conditions)
{
	int rows = 0;
	ListCell *cell;

	if (conditions == NIL || rel->reloptkind != RELOPT_BASEREL ||
		root->parse->distinctClause != NIL || root->parse->sortClause != NIL)
		return 0;
	foreach(cell, windows)
		if (!counts_from_an_end(root, lfirst(cell), linitial(windows)))
			return 0;
	if (shows_a_number(condition_inside(root, rel, (Node *) rel->reltarget->exprs), NULL))
		return 0;
	foreach(cell, extract_actual_clauses((List *) conditions, false))
	{
		Node *condition = condition_inside(root, rel, lfirst(cell));
		int bound = rows == 0 ? bound_of_arms(condition) : 0;

		/* The stock plan would test it on the rows that we drop. */
		if (can_fail(lfirst(cell)) || (bound == 0 && shows_a_number(condition, NULL)))
			return 0;
		rows += bound;
	}
	return rows;
}
