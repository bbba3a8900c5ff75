/*
 * spelling_first_value.c
 *		DISTINCT over a value that is the same throughout a partition.
 *
 *		SELECT DISTINCT g, first_value(a / b) OVER (PARTITION BY g ORDER BY k) FROM t
 *
 * All rows of a partition give the same output, so its first row will do:
 *
 *		SELECT g, a / b FROM (
 *			SELECT g, a, b, row_number() OVER (PARTITION BY g ORDER BY k) FROM t) ranked
 *		WHERE row_number <= 1
 *
 * DISTINCT stays unless the partition keys are all output.  For last_value the
 * order is reversed, and so is that of tied rows, which is the table's.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "query/spelling_parts.h"

typedef struct Reading
{
	Query *query;
	Oid function; /* of the first call met, as is the window */
	WindowClause *window;
	List *groups;	 /* the window's partition keys, as expressions */
	List *arguments; /* of all the calls */
	Query *ranked;
} Reading;

static WindowClause *
window_of(const Query *query, const WindowFunc *call)
{
	WindowClause *window = list_nth(query->windowClause, (int) call->winref - 1);

	Assert(window->winref == call->winref);
	return window;
}

/* Is the call's row the first, or the last, of the whole partition, whichever row asks? */
static bool
reads_an_end(const WindowFunc *call, int frame)
{
	if (frame & (FRAMEOPTION_START_OFFSET | FRAMEOPTION_END_OFFSET | FRAMEOPTION_EXCLUSION))
		return false;
	if (call->winfnoid == F_FIRST_VALUE)
		return (frame & FRAMEOPTION_START_UNBOUNDED_PRECEDING) != 0;
	return call->winfnoid == F_LAST_VALUE && (frame & FRAMEOPTION_END_UNBOUNDED_FOLLOWING) != 0;
}

/* Finds the calls, and returns true unless they all read the same end of the same partitions. */
static bool
find_calls(Node *node, Reading *reading)
{
	const WindowFunc *call = (WindowFunc *) node;
	WindowClause *window;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, find_calls, reading);
	window = window_of(reading->query, call);
	if (reading->window == NULL)
	{
		reading->function = call->winfnoid;
		reading->window = window;
	}
	reading->arguments = list_concat(reading->arguments, call->args);
	return call->winfnoid != reading->function || !reads_an_end(call, window->frameOptions) ||
		   !equal(window->partitionClause, reading->window->partitionClause) ||
		   !equal(window->orderClause, reading->window->orderClause);
}

/* Is it one of the keys, and the very same in all rows that tie on it? */
static bool
is_exact_key(Node *expr, List *keys, const Query *query)
{
	Var *column = makeVar(RIVAL, 1, exprType(expr), exprTypmod(expr), exprCollation(expr), 0);
	ListCell *cell;

	foreach(cell, keys)
		if (equal(expr, get_sortgroupclause_expr(lfirst(cell), query->targetList)) &&
			lfirst_node(SortGroupClause, cell)->eqop ==
				((OpExpr *) make_equality((Expr *) column, (Expr *) column))->opno)
			return equal_means_identical(column);
	return false;
}

static bool
varies_in_partition(Node *node, Reading *reading)
{
	if (node == NULL || IsA(node, WindowFunc))
		return false;
	if (list_member(reading->groups, node) &&
		is_exact_key(node, reading->window->partitionClause, reading->query))
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varlevelsup == 0;
	return expression_tree_walker(node, varies_in_partition, reading);
}

/* Of values that are equal but differ, DISTINCT keeps that of the partition's first row. */
static bool
is_same_for_distinct(const TargetEntry *output, Reading *reading)
{
	const SortGroupClause *group =
		get_sortgroupref_clause_noerr(output->ressortgroupref, reading->window->partitionClause);

	if (group != NULL && reading->function == F_FIRST_VALUE)
		return group->eqop ==
			   get_sortgroupref_clause(output->ressortgroupref, reading->query->distinctClause)
				   ->eqop;
	return !varies_in_partition((Node *) output->expr, reading);
}

/* Could the calls give other results for another of the tied rows? */
static bool
ties_can_show(const Reading *reading)
{
	const Query *query = reading->query;
	List *keys = list_concat_copy(reading->window->partitionClause, reading->window->orderClause);
	int rti = lone_table(query);
	ListCell *cell;

	foreach(cell, keys)
	{
		Node *key = get_sortgroupclause_expr(lfirst(cell), query->targetList);

		if (rti != 0 && IsA(key, Var) && as_column(key) != NULL && is_exact_key(key, keys, query) &&
			is_unique(rt_fetch(rti, query->rtable), (Var *) key) &&
			is_never_null(rt_fetch(rti, query->rtable), (Var *) key))
			return false;
	}
	foreach(cell, reading->arguments)
		if (!is_exact_key(lfirst(cell), keys, query))
			return true;
	return false;
}

static void
reverse_order(WindowClause *window)
{
	ListCell *cell;

	foreach(cell, window->orderClause)
	{
		SortGroupClause *key = lfirst(cell);
		bool descending;

		get_equality_op_for_ordering_op(key->sortop, &descending);
		key->sortop = get_commutator(key->sortop);
		key->nulls_first = !key->nulls_first;
		set_sort_direction(key, !descending);
	}
}

static bool
order_can_be_reversed(const WindowClause *window)
{
	ListCell *cell;

	foreach(cell, window->orderClause)
	{
		const SortGroupClause *key = lfirst(cell);

		if (get_equality_op_for_ordering_op(get_commutator(key->sortop), NULL) != key->eqop)
			return false;
	}
	return true;
}

/* Has the ranked query output an expression, and returns the Var that reads it. */
static Node *
ranked_output(Reading *reading, Node *expr)
{
	TargetEntry *output = tlist_member((Expr *) expr, reading->ranked->targetList);

	if (output == NULL)
		output = add_output(reading->ranked, (Expr *) copyObject(expr));
	return (Node *) output_var(output);
}

/* Restates an output over the ranked query.  An argument is evaluated for the one row only. */
static Node *
over_ranked(Node *node, Reading *reading)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, WindowFunc))
	{
		Expr *value = (Expr *) over_ranked(linitial(((WindowFunc *) node)->args), reading);

		/* The call's result has no length limit. */
		return (Node *) makeRelabelType(value, exprType(node), -1, exprCollation(node),
										COERCE_IMPLICIT_CAST);
	}
	if (IsA(node, Var) ? ((Var *) node)->varlevelsup == 0 : list_member(reading->groups, node))
		return ranked_output(reading, node);
	return expression_tree_mutator(node, over_ranked, reading);
}

/* The query's FROM, WHERE and window, with the window's keys as outputs. */
static Query *
make_ranked(Reading *reading)
{
	Query *ranked = copyObject(reading->query);
	WindowClause *window = copyObject(reading->window);
	List *keys = NIL;
	ListCell *cell;

	ranked->targetList = ranked->distinctClause = ranked->sortClause = NIL;
	ranked->limitCount = ranked->limitOffset = NULL;
	ranked->limitOption = LIMIT_OPTION_COUNT;
	foreach(cell, list_concat_copy(window->partitionClause, window->orderClause))
	{
		TargetEntry *key = get_sortgroupclause_tle(lfirst(cell), reading->query->targetList);

		if (!list_member_ptr(keys, key))
			add_output(ranked, copyObject(key->expr))->ressortgroupref = key->ressortgroupref;
		keys = lappend(keys, key);
	}
	window->name = window->refname = NULL;
	window->frameOptions = FRAMEOPTION_DEFAULTS;
	window->winref = 1;
	ranked->windowClause = list_make1(window);
	if (reading->function == F_LAST_VALUE)
		reverse_order(window);
	return ranked;
}

static bool
outputs_all_groups(const Reading *reading)
{
	ListCell *cell;

	foreach(cell, reading->window->partitionClause)
	{
		const SortGroupClause *group = lfirst(cell);
		const SortGroupClause *distinct =
			get_sortgroupref_clause_noerr(group->tleSortGroupRef, reading->query->distinctClause);

		if (distinct == NULL || distinct->eqop != group->eqop)
			return false;
	}
	return true;
}

static void
replace_by_first_rows(Reading *reading, bool orders_by_position)
{
	Query *query = reading->query;
	Query *ranked = reading->ranked = make_ranked(reading);
	WindowClause *window = linitial(ranked->windowClause);
	List *outputs = NIL;
	Query *result;
	Expr *is_first;
	ListCell *cell;

	if (orders_by_position)
	{
		TargetEntry *position = add_output(ranked, (Expr *) make_ctid_var(lone_table(ranked)));

		window->orderClause =
			lappend(window->orderClause, make_sort_key(ranked, position, true, true));
	}
	foreach(cell, query->targetList)
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			outputs = lappend(outputs, over_ranked(lfirst(cell), reading));
	is_first = make_rank_test(add_window_call(ranked, F_ROW_NUMBER, NULL), 1);
	IncrementVarSublevelsUp((Node *) ranked, 1, 1);

	result = select_from(make_subquery_rte(ranked, "ranked"), list_make1(is_first));
	if (outputs_all_groups(reading))
		query->distinctClause = NIL;
	query->targetList = outputs;
	query->rtable = result->rtable;
	query->jointree = result->jointree;
	query->cteList = query->windowClause = NIL;
	query->hasWindowFuncs = query->hasRecursive = false;
	forget_privileges(query);
}

static const char *
rewrite_query(QueryBlock *block, Reading *reading)
{
	Query *query = block->query;
	bool orders_by_position = false;
	ListCell *cell;

	if (find_calls((Node *) query->targetList, reading))
		return "the window functions do not all read the same end of the whole partition";
	if (reading->window->partitionClause == NIL || reading->window->orderClause == NIL)
		return "the window lacks PARTITION BY or ORDER BY";
	if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
		query->havingQual != NULL || query->hasTargetSRFs || query->hasModifyingCTE ||
		checkExprHasSubLink(
			(Node *) list_make3(query->targetList, query->limitCount, query->limitOffset)))
		return "the query also aggregates, writes, returns sets or outputs a subquery";
	if (contain_volatile_functions((Node *) query->targetList))
		return "a volatile expression must see every row";
	if (block->order == ORDER_PICKS_ROWS)
		return "a LIMIT without ORDER BY would take other rows";

	reading->groups = get_sortgrouplist_exprs(reading->window->partitionClause, query->targetList);
	foreach(cell, query->targetList)
		if (!lfirst_node(TargetEntry, cell)->resjunk &&
			!is_same_for_distinct(lfirst(cell), reading))
			return "an output can differ within a partition";
	if (reading->function == F_LAST_VALUE)
	{
		int rti = lone_table(query);

		orders_by_position = ties_can_show(reading);
		if (!order_can_be_reversed(reading->window) ||
			(orders_by_position && (rti == 0 || !has_positions(rt_fetch(rti, query->rtable)))))
			return "the last of several tied rows cannot be told";
	}
	block->rewriting->needs_node |= orders_by_position;
	replace_by_first_rows(reading, orders_by_position);
	return NULL;
}

static bool
calls_first_or_last_value(Node *node, void *context)
{
	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, calls_first_or_last_value, context);
	return ((WindowFunc *) node)->winfnoid == F_FIRST_VALUE ||
		   ((WindowFunc *) node)->winfnoid == F_LAST_VALUE;
}

bool
could_be_first_value(const Query *query)
{
	return query->hasWindowFuncs && query->distinctClause != NIL && !query->hasDistinctOn &&
		   calls_first_or_last_value((Node *) query->targetList, NULL);
}

bool
rewrite_first_value(QueryBlock *block)
{
	Reading reading = {.query = block->query};

	return could_be_first_value(block->query) &&
		   report_spelling(block, "DISTINCT first_value", rewrite_query(block, &reading));
}
