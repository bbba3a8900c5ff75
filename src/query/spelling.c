/*
 * spelling.c
 *		Takes each query of a statement to the spellings.
 *
 * On the way down it works out what becomes of the order of each query's rows:
 *
 *		SELECT count(*) FROM (<query>) s		hidden
 *		SELECT * FROM (<query>) s				shown, to the client
 *		SELECT * FROM (<query>) s LIMIT 10		picks the rows, so nothing is rewritten
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "query/spelling_parts.h"
#include "settings.h"

/* A correlated subquery may become an IN that is known not to be a ranking, so IN goes first. */
static bool (*const spellings[])(QueryBlock *) = {rewrite_join_to_max,	  rewrite_in_max,
												  rewrite_correlated_max, rewrite_no_later_row,
												  rewrite_not_in_max,	  rewrite_first_value};

static void rewrite_query(Query *query, Rewriting *rewriting, OrderUse order, bool enclosed);

static int
count_scans(const Query *query, Oid table)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		count += rte->rtekind == RTE_RELATION && rte->relid == table;
	}
	return count;
}

static bool
could_be_or_hold_spelling(Query *query)
{
	return could_be_extreme(query) || could_hold_spelling(query);
}

static bool
sublink_could_hold_spelling(Node *node, Query *owner)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink))
	{
		Query *subquery = castNode(Query, ((SubLink *) node)->subselect);
		int rti = as_sublink(node, EXISTS_SUBLINK) ? lone_table(subquery) : 0;

		if (could_be_or_hold_spelling(subquery) ||
			(rti != 0 &&
			 count_scans(owner, list_nth_node(RangeTblEntry, subquery->rtable, rti - 1)->relid)))
			return true;
	}
	return expression_tree_walker(node, sublink_could_hold_spelling, owner);
}

bool
could_hold_spelling(Query *statement)
{
	const RangeTblEntry *previous = NULL;
	ListCell *cell;

	check_stack_depth();
	if (could_be_first_value(statement))
		return true;
	foreach(cell, statement->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_SUBQUERY && could_be_or_hold_spelling(rte->subquery))
			return true;

		/* A join's entry follows that of its right side. */
		if (rte->rtekind == RTE_JOIN && rte->jointype == JOIN_LEFT && previous != NULL &&
			previous->rtekind == RTE_RELATION && count_scans(statement, previous->relid) > 1)
			return true;
		previous = rte;
	}
	foreach(cell, statement->cteList)
		if (could_be_or_hold_spelling(
				castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery)))
			return true;
	return statement->hasSubLinks &&
		   query_tree_walker(statement, sublink_could_hold_spelling, statement,
							 QTW_IGNORE_RANGE_TABLE | QTW_IGNORE_CTE_SUBQUERIES);
}

static bool
is_blind_to_order(const Aggref *call)
{
	static const char *const names[] = {"avg", "bool_and", "bool_or", "count", "max", "min", "sum"};
	const char *name = get_func_name(call->aggfnoid);

	for (Size i = 0; i < lengthof(names); i++)
		if (call->aggfnoid < FirstGenbkiObjectId && strcmp(name, names[i]) == 0)
			return true;
	return call->aggorder != NIL;
}

static bool
aggregate_sees_order(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		return !is_blind_to_order((Aggref *) node);
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, aggregate_sees_order, context, 0);
	return expression_tree_walker(node, aggregate_sees_order, context);
}

/* What becomes of the order of a query's input, given what becomes of that of its output. */
static OrderUse
input_order(Query *query, OrderUse order)
{
	if (query->limitCount != NULL || query->limitOffset != NULL)
		order = ORDER_PICKS_ROWS;
	if (query->sortClause != NIL || query->hasAggs || query->groupClause != NIL)
		order = ORDER_HIDDEN;
	if (query->commandType == CMD_INSERT || query->returningList != NIL || query->hasWindowFuncs ||
		query->hasDistinctOn || contain_volatile_functions((Node *) query->targetList) ||
		(query->hasAggs &&
		 aggregate_sees_order((Node *) list_make2(query->targetList, query->havingQual), NULL)))
		order = Max(order, ORDER_SHOWN);
	return order;
}

/*
 * A volatile output is computed once for each row, in any plan.  Elsewhere, the
 * number of calls depends on the shape of the plan for all that lies below.
 */
static bool
has_volatile_input(const Query *query)
{
	Query input = *query;

	/* The rows to insert come from a query of their own, which is joined to nothing. */
	if (query->commandType == CMD_INSERT)
		return false;
	input.targetList = input.returningList = NIL;
	return contain_volatile_functions((Node *) &input);
}

static bool
rewrite_sublinks(Node *node, Rewriting *rewriting)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink))
		rewrite_query(castNode(Query, ((SubLink *) node)->subselect), rewriting,
					  as_sublink(node, ARRAY_SUBLINK) ? ORDER_SHOWN : ORDER_HIDDEN, true);
	return expression_tree_walker(node, rewrite_sublinks, rewriting);
}

static void find_limited_ctes(Query *query, OrderUse order, List **names);

static bool
find_limited_ctes_in_sublinks(Node *node, List **names)
{
	if (node != NULL && IsA(node, SubLink))
		find_limited_ctes(castNode(Query, ((SubLink *) node)->subselect), ORDER_HIDDEN, names);
	return expression_tree_walker(node, find_limited_ctes_in_sublinks, names);
}

static OrderUse
order_of_cte(const CommonTableExpr *cte, const List *limited)
{
	return list_member(limited, makeString(cte->ctename)) ? ORDER_PICKS_ROWS : ORDER_SHOWN;
}

/* Lists the names of the CTEs whose first rows a LIMIT takes, in a query or anywhere below it. */
static void
find_limited_ctes(Query *query, OrderUse order, List **names)
{
	ListCell *cell;

	check_stack_depth();
	order = input_order(query, order);
	foreach(cell, query->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_CTE && order == ORDER_PICKS_ROWS)
			*names = lappend(*names, makeString(rte->ctename));
		else if (rte->rtekind == RTE_SUBQUERY)
			find_limited_ctes(rte->subquery, order, names);
	}
	if (query->hasSubLinks)
		query_tree_walker(query, find_limited_ctes_in_sublinks, names,
						  QTW_IGNORE_RANGE_TABLE | QTW_IGNORE_CTE_SUBQUERIES);

	/* A CTE is read only by those that follow it. */
	for (int i = list_length(query->cteList) - 1; i >= 0; i--)
	{
		const CommonTableExpr *cte = list_nth(query->cteList, i);

		find_limited_ctes(castNode(Query, cte->ctequery), order_of_cte(cte, *names), names);
	}
}

static void
rewrite_subqueries(const QueryBlock *block)
{
	Query *query = block->query;
	bool joins = block->nrelations > 1;
	List *limited = NIL;
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_SUBQUERY)
			rewrite_query(rte->subquery, block->rewriting,
						  joins && block->order == ORDER_SHOWN ? ORDER_HIDDEN : block->order, true);
	}

	/* Any query below this one may read a CTE. */
	if (query->cteList != NIL)
		find_limited_ctes(query, block->order, &limited);
	foreach(cell, query->cteList)
		rewrite_query(castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery),
					  block->rewriting, Max(block->order, order_of_cte(lfirst(cell), limited)),
					  true);
	if (query->hasSubLinks)
		query_tree_walker(query, rewrite_sublinks, block->rewriting,
						  QTW_IGNORE_RANGE_TABLE | QTW_IGNORE_CTE_SUBQUERIES);
}

static void
rewrite_query(Query *query, Rewriting *rewriting, OrderUse order, bool enclosed)
{
	QueryBlock block = {.query = query, .rewriting = rewriting, .enclosed = enclosed};

	if (!could_hold_spelling(query))
		return;
	if (has_volatile_input(query))
	{
		report_decision("no spelling is rewritten: a volatile expression must see every row");
		return;
	}
	block.order = input_order(query, order);
	read_block(&block);
	rewrite_subqueries(&block);

	/* The conditions of MERGE also choose between its actions. */
	if (query->commandType == CMD_MERGE)
		return;
	for (Size i = 0; i < lengthof(spellings); i++)
		while (spellings[i](&block))
			read_block(&block);
}

Query *
rewrite_spellings(Query *statement, Rewriting *rewriting)
{
	Query *copy;

	if (!could_hold_spelling(statement))
		return NULL;
	copy = copyObject(statement);
	rewrite_query(copy, rewriting, copy->commandType == CMD_SELECT ? ORDER_SHOWN : ORDER_HIDDEN,
				  false);
	return rewriting->changed ? copy : NULL;
}

/* Ends an attempt at a spelling, which has succeeded if it met no obstacle.  Says if it has. */
bool
report_spelling(QueryBlock *block, const char *spelling, const char *obstacle)
{
	if (obstacle != NULL)
	{
		report_decision("%s is not rewritten: %s", spelling, obstacle);
		return false;
	}
	report_decision("%s is rewritten", spelling);
	block->rewriting->changed = true;
	return true;
}
