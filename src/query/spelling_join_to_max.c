/*
 * spelling_join_to_max.c
 *		A table joined to the greatest keys of its own groups.
 *
 *		FROM events e
 *		JOIN (SELECT user_id, max(ts) AS ts FROM events GROUP BY user_id) m USING (user_id, ts)
 *
 * Each row of e finds at most one of m, whose columns then equal its own.  So the
 * rest of the query can read them from e, and m is not needed.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "query/spelling_parts.h"

/* The query behind a subquery, a view, or a CTE that the planner would put in its place. */
static Query *
joined_query(const Query *query, const RangeTblEntry *rte)
{
	ListCell *cell;

	if (rte->rtekind == RTE_SUBQUERY && !rte->lateral && !rte->security_barrier &&
		rte->securityQuals == NIL)
		return rte->subquery;
	if (rte->rtekind != RTE_CTE || rte->ctelevelsup != 0)
		return NULL;
	foreach(cell, query->cteList)
	{
		const CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, rte->ctename) == 0 && cte->cterefcount == 1 &&
			cte->ctematerialized != CTEMaterializeAlways)
			return castNode(Query, cte->ctequery);
	}
	return NULL;
}

/* The own side, which is what the key is matched with, or 0. */
static int
find_own_side(const QueryBlock *block, int partner, const Extreme *extreme)
{
	ListCell *cell;

	foreach(cell, block->conditions)
	{
		Link link = read_link(lfirst(cell), partner);

		if (link.comparison == COMPARES_EQUAL &&
			list_nth(extreme->outputs, link.column->varattno - 1) == extreme->key.column)
			return link.other->varno;
	}
	return 0;
}

/* Is the column x, or does a condition say that it equals x?  Both may be joined to a parent. */
static bool
is_matched_with(const QueryBlock *block, const Var *column, const Var *x)
{
	ListCell *cell;

	if (x->varno == column->varno)
		return x->varattno == column->varattno;
	foreach(cell, block->conditions)
	{
		Link link = read_link(lfirst(cell), column->varno);

		if (link.comparison == COMPARES_EQUAL && link.column->varattno == column->varattno &&
			equal(link.other, x))
			return true;
	}
	return false;
}

/* Returns the links between the two sides, and sets *others to the remaining conditions. */
static List *
find_links(const QueryBlock *block, int own_side, int partner, const Extreme *extreme,
		   List **others)
{
	List *links = NIL;
	ListCell *cell;

	*others = NIL;
	foreach(cell, block->conditions)
	{
		Link link = read_link(lfirst(cell), partner);

		if (link.comparison == COMPARES_EQUAL)
		{
			Node *rival = list_nth(extreme->outputs, link.column->varattno - 1);
			Var *own = (Var *) renumber(rival, RIVAL, own_side);

			if (is_matched_with(block, own, link.other))
			{
				links = lappend(links, make_equality((Expr *) rival, (Expr *) own));
				continue;
			}
		}
		*others = lappend(*others, lfirst(cell));
	}
	return links;
}

/* Can all that sees the partner's columns see those of the own side? */
static bool
is_visible_instead(const QueryBlock *block, int own_side, const Member *partner)
{
	ListCell *cell;

	foreach(cell, block->query->rtable)
		if (lfirst_node(RangeTblEntry, cell)->lateral && own_side > foreach_current_index(cell))
			return false;
	return from_item_holds(partner->scope, own_side);
}

/* Returns why the rest of the query cannot read the partner's columns from a winner, or NULL. */
static const char *
find_partner_values(const QueryBlock *block, const Extreme *extreme, List *others, Contest *contest)
{
	Query rest = *block->query;
	ListCell *cell;

	/* Without the links, but with the conditions of outer joins. */
	rest.jointree = makeFromExpr(NIL, (Node *) others);
	foreach(cell, block->outer_joins)
	{
		const JoinExpr *join = lfirst(cell);

		rest.jointree->fromlist = lappend(rest.jointree->fromlist, join->quals);
	}
	foreach(cell, columns_used(&rest, contest->partner))
	{
		const Var *column = lfirst(cell);

		if (column->varattno == InvalidAttrNumber)
			return "the query reads whole rows of the subquery";
		if (!equal_means_identical(list_nth(extreme->outputs, column->varattno - 1)))
			return "the query reads a column of the subquery whose equal values can differ";
	}
	contest->partner_values = extreme->outputs;
	return NULL;
}

static const char *
rewrite_join(QueryBlock *block, const Member *partner, const Extreme *extreme)
{
	int own_side = find_own_side(block, partner->rti, extreme);
	List *others;
	List *links = find_links(block, own_side, partner->rti, extreme, &others);
	Contest contest;
	const char *obstacle = read_extreme_contest(extreme, links, &contest);

	contest.partner = partner->rti;
	if (obstacle == NULL && !is_visible_instead(block, own_side, partner))
		obstacle = "an outer or lateral join comes between the two sides";
	if (obstacle == NULL)
		obstacle = find_partner_values(block, extreme, others, &contest);
	return obstacle != NULL ? obstacle : replace_by_ranking(block, &contest, others);
}

bool
rewrite_join_to_max(QueryBlock *block)
{
	ListCell *cell;

	foreach(cell, block->members)
	{
		const Member *member = lfirst(cell);
		Query *joined = joined_query(block->query, rt_fetch(member->rti, block->query->rtable));
		Extreme extreme;

		if (joined != NULL && read_extreme(joined, &extreme) && extreme.groups != NIL &&
			find_own_side(block, member->rti, &extreme) != 0 &&
			report_spelling(block, "a join to max", rewrite_join(block, member, &extreme)))
			return true;
	}
	return false;
}
