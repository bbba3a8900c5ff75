/*
 * spelling_correlated_max.c
 *		A row whose key equals the greatest of its group, which a subquery looks up.
 *
 *		WHERE ts = (SELECT max(ts) FROM events i WHERE i.user_id = e.user_id)
 *
 * If the two sides are not the same rows there is no ranking.  But the subquery
 * can still run once, and not once for each row:
 *
 *		WHERE (ts, user_id) IN (SELECT max(ts), user_id FROM events GROUP BY user_id)
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "query/spelling_parts.h"

static Param *
make_output_param(const TargetEntry *output)
{
	Param *param = makeNode(Param);

	param->paramkind = PARAM_SUBLINK;
	param->paramid = output->resno;
	param->paramtype = exprType((Node *) output->expr);
	param->paramtypmod = exprTypmod((Node *) output->expr);
	param->paramcollid = exprCollation((Node *) output->expr);
	param->location = -1;
	return param;
}

/* Reads "x IN (subquery)", or "x = (subquery)" as a new IN: the same, for a single row. */
static SubLink *
as_membership_test(Node *condition)
{
	OpExpr *op = (OpExpr *) condition;

	if (!IsA(condition, OpExpr) || list_length(op->args) != 2)
		return as_sublink(condition, ANY_SUBLINK);
	for (int side = 0; side < 2; side++)
	{
		SubLink *scalar = as_sublink(list_nth(op->args, side), EXPR_SUBLINK);
		SubLink *test;

		if (scalar == NULL)
			continue;
		op = copyObject(op);
		test = list_nth(op->args, side);
		lfirst(list_nth_cell(op->args, side)) =
			make_output_param(linitial(castNode(Query, test->subselect)->targetList));
		test->subLinkType = ANY_SUBLINK;
		test->testexpr = (Node *) op;
		return test;
	}
	return NULL;
}

/* Does the subquery give at most one row, which is the key alone? */
static bool
gives_one_key(const Extreme *extreme)
{
	List *pinned = NIL;
	ListCell *cell;

	foreach(cell, extreme->conditions)
	{
		Link link = read_link(lfirst(cell), RIVAL);

		if (link.comparison == COMPARES_EQUAL)
			pinned = lappend(pinned, link.column);
	}
	foreach(cell, extreme->groups)
		if (!has_column(pinned, lfirst(cell)))
			return false;
	return list_length(extreme->outputs) == 1 && linitial(extreme->outputs) == extreme->key.column;
}

static Node *
put_param(Node *node, Param *param)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varno == RIVAL)
		return (Node *) param;
	return expression_tree_mutator(node, put_param, param);
}

/*
 * After a concurrent update, the server checks the new row against the row that
 * the old one was joined to.  The subquery would be run for the new row's group.
 */
static bool
can_be_joined(const QueryBlock *block, Node *condition)
{
	Link link = read_link(condition, RIVAL);

	return link.comparison == COMPARES_EQUAL && link.other->varno != block->query->resultRelation;
}

static const char *
replace_by_join(QueryBlock *block, Node *condition, SubLink *test, const Extreme *extreme)
{
	const char *obstacle = scan_to_join_obstacle(block, extreme, condition);
	int rti = lone_table(extreme->query);
	Query *grouped = copyObject(extreme->query);
	List *comparisons = list_make1(test->testexpr);
	List *filters = NIL;
	ListCell *cell;

	if (obstacle != NULL)
		return obstacle;
	if (!can_be_joined(block, linitial(sublink_links(test, extreme))) || extreme->groups != NIL ||
		grouped->sortClause != NIL)
		return "its result cannot be joined";
	foreach(cell, extreme->conditions)
	{
		TargetEntry *group;

		if (is_filter(lfirst(cell)))
		{
			filters = lappend(filters, renumber(lfirst(cell), RIVAL, rti));
			continue;
		}
		if (!can_be_joined(block, lfirst(cell)))
			return "its groups cannot be joined";
		group = add_output(
			grouped, (Expr *) renumber((Node *) read_link(lfirst(cell), RIVAL).column, RIVAL, rti));
		grouped->groupClause =
			lappend(grouped->groupClause, make_sort_key(grouped, group, false, false));
		comparisons = lappend(comparisons, put_param(lfirst(cell), make_output_param(group)));
	}
	grouped->jointree->quals = filters ? (Node *) make_ands_explicit(filters) : NULL;
	test->subselect = (Node *) grouped;
	test->testexpr = (Node *) make_ands_explicit(comparisons);
	set_conditions(block, lappend(conditions_but(block, condition), test));
	block->rewriting->reorders |= shows_scan_order(block, block->nrelations);
	return NULL;
}

bool
rewrite_correlated_max(QueryBlock *block)
{
	ListCell *cell;

	foreach(cell, block->conditions)
	{
		Node *condition = lfirst(cell);
		SubLink *test = as_membership_test(condition);
		Extreme extreme;
		Contest contest;
		const char *obstacle;

		if (test == NULL || !read_extreme((Query *) test->subselect, &extreme) ||
			!is_correlated(&extreme) || !gives_one_key(&extreme))
			continue;
		obstacle = read_extreme_contest(&extreme, sublink_links(test, &extreme), &contest);
		contest.scans_in_order = true;
		if (obstacle == NULL)
			obstacle = replace_by_ranking(block, &contest, conditions_but(block, condition));
		if (report_spelling(block, "a correlated max", obstacle) ||
			report_spelling(block, "a correlated max, as a join,",
							replace_by_join(block, condition, test, &extreme)))
			return true;
	}
	return false;
}
