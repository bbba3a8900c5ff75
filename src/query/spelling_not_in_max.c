/*
 * spelling_not_in_max.c
 *		The rows that are NOT IN the greatest keys, as in a dedupe.
 *
 *		DELETE FROM events WHERE id NOT IN (SELECT max(id) FROM events GROUP BY user_id)
 *
 * The server hashes such a subquery if it fits in memory, and otherwise reads it
 * through for each row.  NOT EXISTS becomes a join, which has no such limit.  With
 * S for the subquery and m for its column, "x NOT IN S" is true just when
 *
 *		NOT EXISTS (SELECT FROM S WHERE m = x)
 *		AND NOT EXISTS (SELECT FROM S WHERE m IS NULL)		-- if m can be NULL
 *		AND (x IS NOT NULL OR NOT EXISTS (SELECT FROM S))	-- if x can be NULL
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "query/spelling_parts.h"

static Expr *
make_sublink(SubLinkType type, Query *subquery)
{
	SubLink *sublink = makeNode(SubLink);

	sublink->subLinkType = type;
	sublink->subselect = (Node *) subquery;
	sublink->location = -1;
	return (Expr *) sublink;
}

/* NOT EXISTS (SELECT FROM S WHERE condition) */
static Expr *
make_no_key(const Extreme *extreme, Expr *condition)
{
	Query *keys = select_from(make_subquery_rte(copyObject(extreme->query), "kept"),
							  condition != NULL ? list_make1(condition) : NIL);

	return make_notclause(make_sublink(EXISTS_SUBLINK, keys));
}

static Expr *
seen_from_subquery(const Var *column)
{
	Var *outer = copyObject((Var *) column);

	outer->varlevelsup++;
	return (Expr *) outer;
}

/*
 * If another transaction has updated a row, the server tests the new version, but
 * takes it for granted that an anti-join still finds no match.  This condition
 * makes the whole test for such a version, which our snapshot cannot see:
 *
 *		EXISTS (SELECT FROM table WHERE ctid = <the row's>) OR NOT x = ANY (ARRAY(S))
 *
 * The array is not computed until it is needed.
 */
static Expr *
make_recheck(const QueryBlock *block, const Extreme *extreme, Var *x)
{
	const OpExpr *equality = (OpExpr *) make_equality((Expr *) x, (Expr *) x);
	ScalarArrayOpExpr *is_kept = makeNode(ScalarArrayOpExpr);
	Query *same_version = select_from_table(block->query, x->varno, NIL);

	same_version->jointree->quals = (Node *) make_equality(
		(Expr *) make_ctid_var(1), seen_from_subquery(make_ctid_var(x->varno)));
	is_kept->opno = equality->opno;
	is_kept->useOr = true;
	is_kept->inputcollid = equality->inputcollid;
	is_kept->args =
		list_make2(copyObject(x), make_sublink(ARRAY_SUBLINK, copyObject(extreme->query)));
	is_kept->location = -1;
	return make_orclause(
		list_make2(make_sublink(EXISTS_SUBLINK, same_version), make_notclause((Expr *) is_kept)));
}

static const char *
replace_by_anti_join(QueryBlock *block, Node *condition, const Extreme *extreme, Var *x)
{
	const RangeTblEntry *table = rt_fetch(x->varno, block->query->rtable);
	Expr *m = (Expr *) output_var(linitial(extreme->query->targetList));
	List *conditions = conditions_but(block, condition);
	const char *obstacle = scan_to_join_obstacle(block, extreme, condition);

	if (table->rtekind != RTE_RELATION || find_member(block, x->varno) == NULL)
		return "it does not test a column of a table";
	if (obstacle == NULL)
		obstacle = table_obstacle(table);
	if (obstacle != NULL)
		return obstacle;
	if (x->varno == block->query->resultRelation)
	{
		if (!has_positions(table) || !OidIsValid(get_array_type(exprType((Node *) m))))
			return "a row could not be tested again after a concurrent update";
		conditions = lappend(conditions, make_recheck(block, extreme, x));
	}

	conditions = lappend(conditions, make_no_key(extreme, make_equality(m, seen_from_subquery(x))));
	if (!is_never_null(extreme->table, extreme->key.column))
		conditions = lappend(conditions, make_no_key(extreme, make_null_test(m, IS_NULL)));
	if (!is_never_null(table, x))
		conditions =
			lappend(conditions, make_orclause(list_make2(make_null_test((Expr *) x, IS_NOT_NULL),
														 make_no_key(extreme, NULL))));
	set_conditions(block, conditions);
	block->rewriting->reorders |= shows_scan_order(block, block->nrelations);
	return NULL;
}

bool
rewrite_not_in_max(QueryBlock *block)
{
	ListCell *cell;

	foreach(cell, block->conditions)
	{
		SubLink *sublink = as_negated_sublink(lfirst(cell), ANY_SUBLINK);
		Extreme extreme;
		Link link;

		if (sublink == NULL || !read_extreme((Query *) sublink->subselect, &extreme) ||
			extreme.groups == NIL || list_length(extreme.outputs) != 1 ||
			linitial(extreme.outputs) != extreme.key.column ||
			!is_filter((Node *) extreme.conditions))
			continue;
		link = read_link(linitial(sublink_links(sublink, &extreme)), RIVAL);
		if (link.comparison == COMPARES_EQUAL && link.other->vartype == link.column->vartype &&
			link.other->varcollid == link.column->varcollid &&
			report_spelling(block, "NOT IN (SELECT max)",
							replace_by_anti_join(block, lfirst(cell), &extreme, link.other)))
			return true;
	}
	return false;
}
