/*
 * spelling_ranking.c
 *		Puts the winners of a contest in the place of its table.
 *
 * The table e becomes a subquery with the same column numbers, and the rival side
 * and the conditions that named it go away:
 *
 *		(SELECT <columns> FROM (
 *			SELECT <columns>, rank() OVER (PARTITION BY g ORDER BY k DESC NULLS LAST)
 *			FROM table WHERE <the filters of both sides>) ranked
 *		 WHERE rank <= 1 AND g IS NOT NULL AND k IS NOT NULL) e
 *
 * Where NULLs survive, they must also stay within a bound, or no row could be
 * dropped early.  A NULL in the last key sorts first, and if there is one the
 * second dense rank wins as well.  A row with a NULL in a group or in the first of
 * several keys is exempt from the contest, and without an index so is one with a
 * NULL in the only key.  Exempt rows all tie in partitions of their own, or, since
 * an index cannot serve such keys, come from a second scan.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "query/spelling_parts.h"

/* The subquery under construction.  Its lists of expressions are over RIVAL. */
typedef struct Winners
{
	const QueryBlock *block;
	const Contest *contest;
	const RangeTblEntry *table;
	List *outputs;
	List *exempting;	  /* columns where a NULL exempts a row */
	bool exempt_rows_tie; /* as opposed to coming from a second scan */
	bool may_push_down;	  /* may the planner test a condition on the groups before the ranking? */
	Query *ranked;
} Winners;

static const ContestKey *
last_key(const Contest *contest)
{
	return llast(contest->keys);
}

static bool
null_keys_come_first(const Winners *winners)
{
	Var *column = last_key(winners->contest)->column;

	return winners->contest->nulls_survive && !is_never_null(winners->table, column) &&
		   !has_column(winners->exempting, column);
}

static List *
nullable_columns(const RangeTblEntry *table, List *columns)
{
	List *nullable = NIL;
	ListCell *cell;

	foreach(cell, columns)
		if (!is_never_null(table, lfirst(cell)))
			nullable = lappend(nullable, lfirst(cell));
	return nullable;
}

/* The number of the output that gives a value.  A user column keeps its own. */
static AttrNumber
place_output(Winners *winners, Expr *value)
{
	int attno = IsA(value, Var) ? ((Var *) value)->varattno : 0;

	if (attno > 0)
	{
		Assert(attno <= list_length(winners->outputs));
		lfirst(list_nth_cell(winners->outputs, attno - 1)) = value;
		return (AttrNumber) attno;
	}
	winners->outputs = lappend(winners->outputs, value);
	return (AttrNumber) list_length(winners->outputs);
}

/* Makes the block read all that it needs of both sides from the outputs. */
static void
place_outputs(Winners *winners)
{
	const Contest *contest = winners->contest;
	Query *query = winners->block->query;
	ListCell *cell;

	for (int i = count_columns(winners->table); i > 0; i--)
		winners->outputs = lappend(winners->outputs, makeNullConst(BOOLOID, -1, InvalidOid));
	foreach(cell, columns_used(query, contest->rti))
		move_column(query, contest->rti, lfirst_node(Var, cell)->varattno, contest->rti,
					place_output(winners, lfirst(cell)));
	if (contest->partner_values == NIL)
		return;
	foreach(cell, columns_used(query, contest->partner))
	{
		const Var *read = lfirst(cell);
		Var *column = list_nth(contest->partner_values, read->varattno - 1);
		Expr *value = (Expr *) column;

		/* The result of max() has lost its argument's length limit and domain. */
		if (column->vartype != read->vartype || column->vartypmod != read->vartypmod)
			value = (Expr *) makeRelabelType(value, read->vartype, read->vartypmod, read->varcollid,
											 COERCE_IMPLICIT_CAST);
		move_column(query, contest->partner, read->varattno, contest->rti,
					place_output(winners, value));
	}
}

static Expr *
over_table(const void *expr)
{
	return (Expr *) renumber((Node *) expr, RIVAL, 1);
}

/*
 * Has the ranked query output a value.  The planner moves a condition on a
 * partition key below the window, but only if it reads the key's own output.
 */
static Expr *
ranked_value(Winners *winners, Expr *value, bool may_push_down)
{
	Expr *expr = over_table(value);
	ListCell *cell;

	if (IsA(expr, Const))
		return expr;
	foreach(cell, winners->ranked->targetList)
	{
		const TargetEntry *output = lfirst(cell);

		if (equal(output->expr, expr) &&
			(output->ressortgroupref == 0 ||
			 (may_push_down && IsA(expr, Var) && equal_means_identical((Var *) expr))))
			return (Expr *) output_var(output);
	}
	return (Expr *) output_var(add_output(winners->ranked, expr));
}

static Expr *
make_exemption_test(const Winners *winners)
{
	List *tests = NIL;
	ListCell *cell;

	foreach(cell, winners->exempting)
		tests = lappend(tests, make_null_test(lfirst(cell), IS_NULL));
	return list_length(tests) == 1 ? linitial(tests) : make_orclause(tests);
}

/* CASE WHEN NOT <exempt> THEN column END */
static Expr *
null_if_exempt(const Winners *winners, Var *column)
{
	CaseWhen *when = makeNode(CaseWhen);
	CaseExpr *choice = makeNode(CaseExpr);

	when->expr = make_notclause(make_exemption_test(winners));
	when->result = (Expr *) column;
	when->location = choice->location = -1;
	choice->casetype = column->vartype;
	choice->casecollid = column->varcollid;
	choice->args = list_make1(when);
	choice->defresult = (Expr *) makeNullConst(column->vartype, -1, column->varcollid);
	return (Expr *) choice;
}

static SortGroupClause *
add_window_key(Winners *winners, Expr *expr, bool descending, bool nulls_first)
{
	return make_sort_key(winners->ranked, add_output(winners->ranked, over_table(expr)), descending,
						 nulls_first);
}

static void
add_window(Winners *winners)
{
	const Contest *contest = winners->contest;
	WindowClause *window = makeNode(WindowClause);
	List *groups = list_copy(contest->groups);
	ListCell *cell;

	/* A NULL group is a partition by itself, but a NULL key shares one with other rows. */
	if (winners->exempt_rows_tie && list_difference(winners->exempting, groups) != NIL)
		groups = lappend(groups, make_exemption_test(winners));
	foreach(cell, groups)
		window->partitionClause =
			lappend(window->partitionClause, add_window_key(winners, lfirst(cell), false, false));
	foreach(cell, contest->keys)
	{
		const ContestKey *key = lfirst(cell);
		Expr *expr =
			winners->exempt_rows_tie ? null_if_exempt(winners, key->column) : (Expr *) key->column;

		/* Without NULLs, their place is the one that a plain index gives them. */
		bool nulls_first = is_never_null(winners->table, key->column)
							   ? key->descending
							   : contest->nulls_survive && key == last_key(contest);

		window->orderClause = lappend(window->orderClause,
									  add_window_key(winners, expr, key->descending, nulls_first));
	}
	window->frameOptions = FRAMEOPTION_DEFAULTS;
	window->winref = 1;
	winners->ranked->windowClause = list_make1(window);
}

/* Tests that the partition's first row ties with this one, but for a NULL in the last key. */
static Expr *
make_follows_null_test(Winners *winners)
{
	List *tests = NIL;
	ListCell *cell;

	foreach(cell, winners->contest->keys)
	{
		Expr *column = (Expr *) ((ContestKey *) lfirst(cell))->column;
		Expr *first = (Expr *) add_window_call(winners->ranked, F_FIRST_VALUE, over_table(column));

		if (lfirst(cell) == last_key(winners->contest))
			tests = lappend(tests, make_null_test(first, IS_NULL));
		else
			tests = lappend(tests, make_equality(first, ranked_value(winners, column, false)));
	}
	return make_ands_explicit(tests);
}

/* The conditions on the ranked rows that a winner meets. */
static List *
make_winning_tests(Winners *winners)
{
	List *not_null = nullable_columns(winners->table, winners->contest->not_null);
	List *tests;
	ListCell *cell;

	if (null_keys_come_first(winners))
	{
		Var *rank = add_window_call(winners->ranked, F_DENSE_RANK_, NULL);

		tests = list_make2(
			make_rank_test(rank, 2),
			make_orclause(list_make2(make_rank_test(rank, 1), make_follows_null_test(winners))));
	}
	else
		tests = list_make1(make_rank_test(add_window_call(winners->ranked, F_RANK_, NULL), 1));

	/* These are cheaper to test on the winners than on all rows. */
	if (!winners->exempt_rows_tie)
		not_null = list_concat(not_null, winners->exempting);
	foreach(cell, not_null)
		tests =
			lappend(tests, make_null_test(ranked_value(winners, lfirst(cell), false), IS_NOT_NULL));
	return tests;
}

static Query *
select_ranked_winners(Winners *winners)
{
	List *values = NIL;
	List *tests;
	Query *query;
	ListCell *cell;

	winners->ranked =
		select_from_table(winners->block->query, winners->contest->rti, winners->contest->filters);
	add_window(winners);
	foreach(cell, winners->outputs)
		values = lappend(values, ranked_value(winners, lfirst(cell), winners->may_push_down));
	tests = make_winning_tests(winners);
	query = select_from(make_subquery_rte(winners->ranked, "ranked"), tests);
	foreach(cell, values)
		add_output(query, lfirst(cell));
	return query;
}

static Query *
select_exempt_rows(const Winners *winners)
{
	List *conditions = lappend(list_copy(winners->contest->filters), make_exemption_test(winners));
	Query *query = select_from_table(winners->block->query, winners->contest->rti, conditions);
	ListCell *cell;

	foreach(cell, winners->outputs)
		add_output(query, over_table(lfirst(cell)));
	return query;
}

static Query *
select_winners(Winners *winners, bool in_table_order)
{
	const Contest *contest = winners->contest;
	AttrNumber position = 0;
	Query *query;

	if (contest->nulls_survive)
	{
		List *columns = list_copy(contest->groups);
		bool has_index = leads_an_index(winners->table, contest->groups);

		if (list_length(contest->keys) > 1 || !has_index)
			columns = lappend(columns, ((ContestKey *) linitial(contest->keys))->column);
		winners->exempting = nullable_columns(winners->table, columns);
		winners->exempt_rows_tie = winners->exempting != NIL && !has_index;
	}
	place_outputs(winners);
	if (in_table_order)
		position = place_output(winners, (Expr *) make_ctid_var(RIVAL));

	query = select_ranked_winners(winners);
	if (winners->exempting != NIL && !winners->exempt_rows_tie)
		query = make_union_all(query, select_exempt_rows(winners));
	if (in_table_order)
		query->sortClause = list_make1(
			make_sort_key(query, get_tle_by_resno(query->targetList, position), false, false));
	return query;
}

/* Do two scans, each without its conditions, give the same rows? */
static bool
reads_the_same_rows(const RangeTblEntry *own, const Contest *contest)
{
	const RangeTblEntry *rivals = contest->rivals;

	/* TimescaleDB sets "ctename" on a table whose children it will add by itself. */
	return own->rtekind == RTE_RELATION && own->relid == rivals->relid && own->inh == rivals->inh &&
		   (own->ctename == NULL) == (rivals->ctename == NULL) &&
		   equal(renumber((Node *) own->securityQuals, contest->rti, RIVAL),
				 renumber((Node *) rivals->securityQuals, contest->rivals_rti, RIVAL));
}

/* Must each row that the written form keeps pass this filter, though only the rivals have it? */
static bool
is_implied(Node *filter, const Contest *contest)
{
	ListCell *cell;

	if (may_raise(filter) || contest->implied_by == NIL)
		return false;
	if (contest->winner_is_rival)
		return true;
	foreach(cell, pull_var_clause(filter, 0))
		if (!has_column(contest->implied_by, lfirst(cell)) || !equal_means_identical(lfirst(cell)))
			return false;
	return true;
}

/* Takes the rivals' filters out of the conditions.  Fails if the own side lacks one. */
static bool
share_filters(const Contest *contest, List **conditions)
{
	ListCell *cell;

	foreach(cell, contest->filters)
	{
		Node *own = renumber(lfirst(cell), RIVAL, contest->rti);

		if (list_member(*conditions, own))
			*conditions = list_delete(list_copy(*conditions), own);
		else if (!is_implied(lfirst(cell), contest))
			return false;
	}
	return true;
}

static bool
has_nullable_middle_key(const RangeTblEntry *table, const Contest *contest)
{
	for (int i = 1; i < list_length(contest->keys) - 1; i++)
		if (!is_never_null(table, ((ContestKey *) list_nth(contest->keys, i))->column))
			return true;
	return false;
}

/*
 * The conditions are those of the block, less the ones that the contest was read
 * from.  Returns why nothing was changed, or NULL.
 */
const char *
replace_by_ranking(QueryBlock *block, Contest *contest, List *conditions)
{
	Query *query = block->query;
	RangeTblEntry *table = rt_fetch(contest->rti, query->rtable);
	int nrelations = block->nrelations - (contest->partner != 0);
	bool shows_order = shows_scan_order(block, nrelations);
	Winners winners = {.block = block, .contest = contest, .table = table};
	const char *obstacle;

	if (find_member(block, contest->rti) == NULL || !reads_the_same_rows(table, contest))
		return "the two sides are not the same rows";
	if (contest->rti == query->resultRelation)
		return "the statement changes the rows that it picks";
	if (contest->scans_in_order && block->rewriting->for_cursor)
		return "WHERE CURRENT OF would lose the cursor's row";
	if (!share_filters(contest, &conditions))
		return "only one side has a filter";
	if (may_raise((Node *) contest->filters) &&
		(conditions != NIL || nrelations > 1 || block->enclosed))
		return "a filter could raise an error for rows that it did not meet";
	if (has_nullable_middle_key(table, contest))
		return "a key other than the first and the last can be NULL";
	obstacle = table_obstacle(table);
	if (obstacle == NULL)
		obstacle = table_obstacle(contest->rivals);
	if (obstacle == NULL)
		obstacle = block_obstacle(block, conditions, nrelations);
	if (obstacle != NULL)
		return obstacle;

	set_conditions(block, conditions);
	winners.may_push_down = !may_raise((Node *) conditions);
	lfirst(list_nth_cell(query->rtable, contest->rti - 1)) = make_subquery_rte(
		select_winners(&winners, shows_order && has_positions(table)), table->eref->aliasname);
	block->rewriting->reorders |= shows_order && contest->scans_in_order && !has_positions(table);

	if (contest->partner != 0)
		replace_by_nulls(query, contest->partner);
	if (contest->subquery != NULL)
		keep_checks(query, contest->subquery);
	return NULL;
}
