/*
 * spelling_no_later_row.c
 *		A row that no later row of its group exists for.
 *
 *		WHERE NOT EXISTS (SELECT FROM events l WHERE l.user_id = e.user_id AND l.ts > e.ts)
 *		LEFT JOIN events l ON l.user_id = e.user_id AND l.ts > e.ts WHERE l.id IS NULL
 *
 * "Later" may have several keys, as a comparison of rows or written out:
 *
 *		(l.ts, l.id) > (e.ts, e.id)
 *		l.ts > e.ts OR (l.ts = e.ts AND l.id > e.id)
 *
 * Nothing is later than a NULL, or in its group, so such rows survive.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "query/spelling_parts.h"

static Var *
key_column(const Contest *contest, int index)
{
	return ((ContestKey *) list_nth(contest->keys, index))->column;
}

static bool
add_key(Contest *contest, Link link)
{
	ContestKey *key = palloc(sizeof(ContestKey));

	if (link.comparison == COMPARES_EQUAL || !joins_own_column(contest, link))
		return false;
	*key = (ContestKey){link.column, link.comparison == COMPARES_GREATER};
	contest->keys = lappend(contest->keys, key);
	return true;
}

/*
 * If an arm of an OR says that the keys from "first" on are equal, and one thing
 * more, returns that thing.
 */
static Node *
beyond_equal_keys(Node *arm, Contest *contest, int first)
{
	List *rest = NIL;
	List *equal_columns = NIL;
	ListCell *cell;

	foreach(cell, conjuncts_of(arm))
	{
		Link link = read_link(lfirst(cell), RIVAL);

		if (link.comparison == COMPARES_EQUAL && joins_own_column(contest, link))
			equal_columns = lappend(equal_columns, link.column);
		else
			rest = lappend(rest, lfirst(cell));
	}
	for (int i = first; i < list_length(contest->keys); i++)
		if (!has_column(equal_columns, key_column(contest, i)))
			return NULL;
	if (list_length(equal_columns) != list_length(contest->keys) - first || list_length(rest) != 1)
		return NULL;
	return linitial(rest);
}

static bool
read_row_comparison(const RowCompareExpr *rows, Contest *contest)
{
	for (int i = 0; i < list_length(rows->opnos); i++)
		if (!add_key(contest, read_operands(
								  list_nth_oid(rows->opnos, i), list_nth_oid(rows->inputcollids, i),
								  list_nth(rows->largs, i), list_nth(rows->rargs, i), RIVAL)))
			return false;
	return true;
}

/* Adds the keys of a condition that says "the rival is later". */
static bool
read_later(Node *condition, Contest *contest)
{
	int first = list_length(contest->keys);
	List *arms;

	check_stack_depth();
	if (IsA(condition, RowCompareExpr))
		return read_row_comparison((RowCompareExpr *) condition, contest);
	if (!is_orclause(condition))
		return add_key(contest, read_link(condition, RIVAL));

	/* The arms may stand in any order.  The next is the one that ties on all keys so far. */
	arms = list_copy(((BoolExpr *) condition)->args);
	while (arms != NIL)
	{
		Node *next = NULL;
		int index = 0;

		while (next == NULL && index < list_length(arms))
			next = beyond_equal_keys(list_nth(arms, index++), contest, first);
		if (next == NULL || !read_later(next, contest))
			return false;
		arms = list_delete_nth_cell(arms, index - 1);
	}
	return true;
}

/* Do the conditions say "a later row of the same group", and otherwise only filter the rivals? */
static bool
read_contest(List *conditions, Contest *contest)
{
	List *compared;
	ListCell *cell;

	contest->nulls_survive = true;
	foreach(cell, conditions)
	{
		Link link = read_link(lfirst(cell), RIVAL);

		if (is_filter(lfirst(cell)))
			contest->filters = lappend(contest->filters, lfirst(cell));
		else if (link.comparison == COMPARES_EQUAL && joins_own_column(contest, link))
			contest->groups = list_append_unique(contest->groups, link.column);
		else if (contest->keys != NIL || !read_later(lfirst(cell), contest))
			return false;
	}
	compared = list_copy(contest->groups);
	for (int i = 0; i < list_length(contest->keys); i++)
	{
		if (has_column(compared, key_column(contest, i)))
			return false;
		compared = lappend(compared, key_column(contest, i));
	}
	return contest->groups != NIL && contest->keys != NIL;
}

static bool
is_self_join(const QueryBlock *block, const Contest *contest)
{
	return rt_fetch(contest->rti, block->query->rtable)->relid == contest->rivals->relid;
}

static bool
rewrite_not_exists(QueryBlock *block, Node *condition)
{
	SubLink *sublink = as_negated_sublink(condition, EXISTS_SUBLINK);
	Query *subquery = sublink != NULL ? castNode(Query, sublink->subselect) : NULL;
	Contest contest = {.subquery = subquery};

	/* With an aggregate, a row exists even if the table has none. */
	if (subquery == NULL || !is_plain_select(subquery) || subquery->hasAggs ||
		subquery->groupClause != NIL || subquery->hasSubLinks)
		return false;
	contest.rivals_rti = lone_table(subquery);
	contest.rivals = rt_fetch(contest.rivals_rti, subquery->rtable);
	return read_contest(conjuncts_of(as_rival(subquery->jointree->quals, subquery)), &contest) &&
		   is_self_join(block, &contest) &&
		   report_spelling(block, "NOT EXISTS (a later row)",
						   replace_by_ranking(block, &contest, conditions_but(block, condition)));
}

/* Finds a condition "column IS NULL" that fails for each row that has found a rival. */
static Node *
find_test_for_no_rival(const QueryBlock *block, const Contest *contest)
{
	ListCell *cell;

	foreach(cell, block->conditions)
	{
		const NullTest *test = lfirst(cell);
		const Var *column = IsA(test, NullTest) ? as_column((Node *) test->arg) : NULL;

		if (column == NULL || column->varno != contest->partner || test->nulltesttype != IS_NULL ||
			test->argisrow)
			continue;
		if (has_column(contest->groups, column) ||
			column->varattno == key_column(contest, 0)->varattno ||
			is_never_null(contest->rivals, column))
			return lfirst(cell);
	}
	return NULL;
}

/* The rival's columns are NULL in all rows that remain, so a row of NULLs can stand for it. */
static const char *
replace_outer_join(QueryBlock *block, JoinExpr *join, Contest *contest)
{
	Node *test = find_test_for_no_rival(block, contest);
	Node *quals = join->quals;
	const char *obstacle;
	ListCell *cell;

	if (test == NULL)
		return "no condition tests for NULL a column that every later row has";
	if (!from_item_holds(join->larg, contest->rti))
		return "the two sides are not the same rows";
	foreach(cell, columns_used(block->query, contest->partner))
		if (lfirst_node(Var, cell)->varattno <= 0)
			return "the query reads a system column or the whole of the later row";

	join->quals = NULL;
	obstacle = replace_by_ranking(block, contest, conditions_but(block, test));
	if (obstacle != NULL)
		join->quals = quals;
	return obstacle;
}

static bool
rewrite_outer_join(QueryBlock *block, JoinExpr *join)
{
	Contest contest = {0};

	if (join->jointype != JOIN_LEFT || !IsA(join->rarg, RangeTblRef))
		return false;
	contest.partner = contest.rivals_rti = ((RangeTblRef *) join->rarg)->rtindex;
	contest.rivals = rt_fetch(contest.partner, block->query->rtable);
	return contest.rivals->rtekind == RTE_RELATION &&
		   read_contest(conjuncts_of(renumber(join->quals, contest.partner, RIVAL)), &contest) &&
		   is_self_join(block, &contest) &&
		   report_spelling(block, "LEFT JOIN (a later row)",
						   replace_outer_join(block, join, &contest));
}

bool
rewrite_no_later_row(QueryBlock *block)
{
	ListCell *cell;

	foreach(cell, block->conditions)
		if (rewrite_not_exists(block, lfirst(cell)))
			return true;
	foreach(cell, block->outer_joins)
		if (rewrite_outer_join(block, lfirst(cell)))
			return true;
	return false;
}
