/*
 * consumer.c
 *		Follows rows outward, to learn whether their order can be seen and all will be read.
 *
 * We start with whoever gets the statement's rows, and work inward through each query's steps in
 * the reverse of their order: write, LIMIT, ORDER BY, DISTINCT, windows, aggregation, joins.  Each
 * step says what it needs of its input, given what is needed of its output.  For
 *
 *		SELECT status, count(*) FROM latest GROUP BY status LIMIT 10
 *
 * the LIMIT sees the order and wants ten rows, but the aggregation below it is blind to order and
 * reads all.  So the view may deliver its groups in any order.
 *
 * Whatever we cannot follow is taken to see the order and to stop early.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "query/aggregate_calls.h"
#include "query/consumer.h"
#include "query/keys.h"
#include "query/outer_query.h"

/* What we assume of a LIMIT whose value is not known. */
#define GUESSED_LIMIT 100

/* The steps of a query, in the order in which rows pass them. */
typedef enum Step
{
	STEP_FROM,
	STEP_GROUP,
	STEP_WINDOW,
	STEP_DISTINCT
} Step;

/* One query on the way out. */
typedef struct Level
{
	Query *query;
	PlannerInfo *root; /* NULL if it has yet to be planned */
	List *keys;		   /* the stage's leading keys as this query sees them */
	bool knows_keys;
	bool descends; /* the first of them */
	int relid;	   /* of the relation through which the rows come, or 0 */
} Level;

static const Consumer blind = {.demand = DEMAND_ALL};
static const Consumer unknown = {.sees_order = true, .sees_ties = true, .demand = DEMAND_SOME};

static Consumer consumer_of_output(const Level *level);

static bool
is_descending(Oid sortop)
{
	bool descending = false;

	if (OidIsValid(sortop))
		get_equality_op_for_ordering_op(sortop, &descending);
	return descending;
}

/* Might one of some clauses be a key of the stage?  With only_first, the first of them. */
static bool
uses_keys(const Level *level, const List *clauses, bool only_first)
{
	ListCell *cell;
	ListCell *key;

	foreach(cell, clauses)
	{
		Node *expr = get_sortgroupclause_expr(lfirst(cell), level->query->targetList);

		if (!level->knows_keys)
			return true;
		foreach(key, level->keys)
			if (equal(expr, lfirst(key)) || known_to_be_equal(level->root, expr, lfirst(key)))
				return true;
		if (only_first && contain_var_clause(expr))
			break;
	}
	return false;
}

/* Has the planner turned the query's sublinks into joins, and found its constant keys? */
static bool
is_being_planned(const Level *level)
{
	return level->root != NULL && level->root->simple_rel_array != NULL;
}

static bool
has_join(const Level *level)
{
	const List *from = level->query->jointree->fromlist;

	if (is_being_planned(level))
	{
		int count = 0;

		for (int relid = 1; relid < level->root->simple_rel_array_size; relid++)
			count += level->root->simple_rel_array[relid] != NULL &&
					 level->root->simple_rel_array[relid]->reloptkind == RELOPT_BASEREL;
		return count > 1;
	}
	return list_length(from) > 1 || (from != NIL && IsA(linitial(from), JoinExpr));
}

/* Only the left side of left joins is read to its end by every kind of join. */
static bool
is_preserved(const Level *level)
{
	const Node *node = (Node *) level->query->jointree;

	for (;;)
		if (IsA(node, FromExpr) && list_length(((FromExpr *) node)->fromlist) == 1)
			node = linitial(((FromExpr *) node)->fromlist);
		else if (IsA(node, JoinExpr) && (((JoinExpr *) node)->jointype == JOIN_LEFT ||
										 ((JoinExpr *) node)->jointype == JOIN_ANTI))
			node = ((JoinExpr *) node)->larg;
		else
			return IsA(node, RangeTblRef) && ((RangeTblRef *) node)->rtindex == level->relid;
}

/* A sequence numbers the rows, a trigger sees them, and of two in conflict the first wins. */
static Consumer
through_write(const Query *query)
{
	Relation table = table_open(rt_fetch(query->resultRelation, query->rtable)->relid, NoLock);
	Consumer consumer = blind;

	consumer.stores = true;
	consumer.sees_order = consumer.sees_ties =
		query->returningList != NIL || query->onConflict != NULL || table->rd_rel->relhastriggers ||
		table->rd_rel->relkind != RELKIND_RELATION || contain_volatile_functions((Node *) query);
	table_close(table, NoLock);
	return consumer;
}

static double
limit_value(const Level *level, Node *limit)
{
	if (limit == NULL)
		return 0;
	limit = is_being_planned(level) ? estimate_expression_value(level->root, limit) : limit;
	return IsA(limit, Const) && !((Const *) limit)->constisnull
			   ? (double) Max(DatumGetInt64(((Const *) limit)->constvalue), 1)
			   : GUESSED_LIMIT;
}

static Consumer
through_limit(const Level *level, Consumer consumer)
{
	const Query *query = level->query;

	if (query->limitCount != NULL)
	{
		consumer.demand = DEMAND_SOME;
		consumer.wanted =
			limit_value(level, query->limitCount) + limit_value(level, query->limitOffset);
	}
	consumer.sees_order = true;
	consumer.reverses = consumer.is_client = false;
	return consumer;
}

/*
 * A sort on the stage's keys may be left out, or done group by group, and then keeps the order of
 * each group.  Above an outer join it may be so too, on a column that we cannot tell is equal.
 */
static Consumer
through_sort(const Level *level, Consumer consumer)
{
	const List *clauses = level->query->sortClause;

	if (!uses_keys(level, clauses, true))
	{
		double wanted = has_join(level) ? consumer.wanted : 0;

		consumer = blind;
		consumer.wanted = wanted;
		return consumer;
	}
	consumer.sees_order = true;
	consumer.is_client = false;
	consumer.wanted = level->knows_keys ? consumer.wanted : 0;
	consumer.reverses =
		level->knows_keys && list_length(level->keys) == 1 &&
		is_descending(linitial_node(SortGroupClause, clauses)->sortop) != level->descends;
	return consumer;
}

/* The order of groups is open.  But a step that groups by the stage's keys can stream. */
static Consumer
through_grouping(const Level *level, Consumer consumer, const List *clauses)
{
	if (!uses_keys(level, clauses, false))
		return blind;
	return (Consumer){.sees_order = consumer.demand == DEMAND_SOME && consumer.wanted > 0,
					  .demand = consumer.demand,
					  .plan_may_stop = consumer.plan_may_stop,
					  .wanted = consumer.wanted};
}

static Consumer
through_aggregates(const Level *level, Consumer consumer)
{
	const Query *query = level->query;
	ListCell *cell;

	consumer = through_grouping(level, consumer, query->groupClause);
	foreach(cell, find_aggregate_calls(query->targetList, query->havingQual))
		if (IsA(lfirst(cell), Aggref))
		{
			consumer.sees_order |= aggregate_sees_order(lfirst(cell));
			consumer.sees_ties |= lfirst_node(Aggref, cell)->aggorder != NIL;
		}
	return consumer;
}

/* A window or DISTINCT ON sorts for itself, unless its input is in order already. */
static Consumer
through_numbering(const Level *level, Consumer consumer, const List *clauses)
{
	if (clauses == NIL)
		consumer.sees_order = true;
	else if (!uses_keys(level, clauses, true))
		consumer = blind;
	consumer.sees_ties = true;
	consumer.reverses = consumer.stores = false;
	return consumer;
}

static Consumer
combine(Consumer a, Consumer b)
{
	return (Consumer){a.sees_order || b.sees_order, a.sees_ties || b.sees_ties,
					  a.stores || b.stores,			false,
					  Max(a.demand, b.demand),		a.plan_may_stop || b.plan_may_stop,
					  Max(a.wanted, b.wanted)};
}

static Consumer
through_windows(const Level *level, Consumer consumer)
{
	Consumer result = blind;
	ListCell *cell;

	foreach(cell, level->query->windowClause)
	{
		const WindowClause *window = lfirst(cell);

		/* Without partitions, WindowAgg reads no more once "rn <= 3" has failed. */
		consumer.plan_may_stop |= window->partitionClause == NIL || !is_being_planned(level);
		result = combine(result, through_numbering(level, consumer,
												   list_concat_copy(window->partitionClause,
																	window->orderClause)));
	}
	return result;
}

/* What a query needs of the rows that leave one of its steps. */
static Consumer
consumer_after(const Level *level, Step step, Consumer consumer)
{
	Query *query = level->query;

	if (limit_needed(query))
		consumer = through_limit(level, consumer);
	if (query->sortClause != NIL)
		consumer = through_sort(level, consumer);
	if (step < STEP_DISTINCT && query->distinctClause != NIL)
		consumer = query->hasDistinctOn ? through_numbering(level, consumer, query->distinctClause)
										: through_grouping(level, consumer, query->distinctClause);
	if (step < STEP_WINDOW && query->hasWindowFuncs)
		consumer = through_windows(level, consumer);
	if (step < STEP_GROUP && (query->hasAggs || query->groupClause != NIL))
		consumer = through_aggregates(level, consumer);
	if (step == STEP_FROM && has_join(level))
	{
		consumer.sees_order &= !consumer.is_client;
		consumer.is_client = false;
		consumer.plan_may_stop |= !is_preserved(level);
	}
	if (step == STEP_FROM && !is_being_planned(level))
		consumer.plan_may_stop |= checkExprHasSubLink((Node *) query->jointree);
	if (contain_volatile_functions((Node *) list_make2(
			query->targetList, step == STEP_FROM ? query->jointree->quals : NULL)))
	{
		consumer.sees_order = consumer.sees_ties = true;
		consumer.reverses = consumer.is_client = false;
	}
	return consumer;
}

/* The outer query's names for the keys. */
static List *
keys_outside(const Level *level, const RelOptInfo *outer)
{
	List *keys = NIL;
	ListCell *key;

	foreach(key, level->keys)
	{
		ListCell *cell;

		foreach(cell, level->query->targetList)
			if (!lfirst_node(TargetEntry, cell)->resjunk &&
				equal(lfirst_node(TargetEntry, cell)->expr, lfirst(key)))
				keys = lappend(keys, makeVarFromTargetEntry((int) outer->relid, lfirst(cell)));
	}
	return keys;
}

/* What a set operation needs of its branches.  Only UNION ALL passes their rows on. */
static Consumer
through_set_operation(const Level *level, Consumer consumer)
{
	const SetOperationStmt *operation = (SetOperationStmt *) level->query->setOperations;

	if (level->root != NULL && level->root->hasRecursion)
		return unknown;
	return operation->op == SETOP_UNION && operation->all
			   ? consumer_after(level, STEP_FROM, consumer)
			   : blind;
}

/* The search for the uses of a CTE, in the queries of one FROM clause and below. */
typedef struct CteSearch
{
	const char *name;
	int uses;
	Consumer consumer;
} CteSearch;

static void
find_cte_uses(Query *query, Index depth, Consumer output, CteSearch *search)
{
	const Level level = {query};
	Consumer input = query->setOperations != NULL ? through_set_operation(&level, output)
												  : consumer_after(&level, STEP_FROM, output);
	ListCell *cell;

	check_stack_depth();
	foreach(cell, query->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_SUBQUERY && rte->subquery != NULL)
			find_cte_uses(rte->subquery, depth + 1, input, search);
		else if (rte->rtekind == RTE_CTE && rte->ctelevelsup == depth &&
				 strcmp(rte->ctename, search->name) == 0)
		{
			search->uses++;
			search->consumer = combine(search->consumer, input);
		}
	}
}

/* CTEs are planned in the order of their list, before anything else in their query. */
static Consumer
consumer_of_cte(const Level *owner)
{
	const CommonTableExpr *cte =
		list_nth(owner->query->cteList, list_length(owner->root->cte_plan_ids));
	CteSearch search = {cte->ctename, 0, blind};

	find_cte_uses(owner->query, 0, consumer_of_output(owner), &search);

	/* Uses in sublinks and in other CTEs were not found. */
	if (search.uses < cte->cterefcount || cte->cterecursive)
		return combine(search.consumer, unknown);
	return search.consumer;
}

static Consumer
consumer_of_output(const Level *level)
{
	PlannerInfo *parent = level->root->parent_root;
	Level outer = {parent != NULL ? parent->parse : NULL, parent, .descends = level->descends};
	const RelOptInfo *rel;

	check_stack_depth();
	if (level->query->commandType != CMD_SELECT)
		return through_write(level->query);
	if (parent == NULL)
		return (Consumer){.sees_order = true,
						  .demand = level->root->tuple_fraction > 0 ? DEMAND_SOME
																	: DEMAND_ALL_UNLESS_CURSOR,
						  .is_client = true};
	if (list_length(parent->cte_plan_ids) < list_length(parent->parse->cteList))
		return consumer_of_cte(&outer);
	if (parent->parse->setOperations != NULL)
		return through_set_operation(&outer, consumer_of_output(&outer));
	if ((rel = outer_relation(level->root)) == NULL)
		return unknown;

	outer.relid = (int) rel->relid;
	outer.knows_keys = level->knows_keys && rel->reloptkind == RELOPT_BASEREL;
	outer.keys = outer.knows_keys ? keys_outside(level, rel) : NIL;
	return consumer_after(&outer, STEP_FROM, consumer_of_output(&outer));
}

Consumer
find_consumer(PlannerInfo *root, UpperRelationKind stage, const List *keys)
{
	Level level = {root->parse, root, key_exprs(keys), true,
				   keys != NIL && is_descending(((PlanKey *) linitial(keys))->spec.sortop)};
	Consumer consumer = consumer_of_output(&level);

	/* The ORDER BY of a DISTINCT ON is there to pick the rows, and is part of that stage. */
	if (stage == UPPERREL_DISTINCT && root->parse->hasDistinctOn)
	{
		level.query = palloc(sizeof(Query));
		*level.query = *root->parse;
		level.query->sortClause = NIL;
	}
	return consumer_after(&level,
						  stage == UPPERREL_GROUP_AGG ? STEP_GROUP
						  : stage == UPPERREL_WINDOW  ? STEP_WINDOW
													  : STEP_DISTINCT,
						  consumer);
}
