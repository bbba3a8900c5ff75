/*
 * written_keys.c
 *		Tells "OVER ()" from a window whose keys the planner has removed.
 *
 * From version 16, the planner takes a key that WHERE makes constant out of PARTITION BY.  These
 * two windows then look the same, but the first must follow the tie rule, and the second takes its
 * rows as they come:
 *
 *		SELECT row_number() OVER (PARTITION BY g), row_number() OVER () FROM t WHERE g = 1
 *
 * The planner looks at a query's tables before it does that, and we take notes then.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"

#include "compat.h"
#include "query/written_keys.h"
#include "values/relabel.h"

/* An upper relation that no real one can be mistaken for holds a copy of the WindowClauses. */
static RelOptInfo *
notes_holder(PlannerInfo *root)
{
	return fetch_upper_rel(root, UPPERREL_WINDOW, bms_make_singleton(0));
}

void
note_written_keys(PlannerInfo *root, const RelOptInfo *rel)
{
	if (REMOVES_PARTITION_KEYS && root->parse->hasWindowFuncs &&
		rel->reloptkind == RELOPT_BASEREL && notes_holder(root)->fdw_private == NULL)
		notes_holder(root)->fdw_private = copyObject(root->parse->windowClause);
}

static bool
is_key_of_a_clause(const PlannerInfo *root, Expr *expr)
{
	ListCell *cell;

	foreach(cell, root->processed_tlist)
		if (lfirst_node(TargetEntry, cell)->ressortgroupref != 0 &&
			equal(strip_relabeling(lfirst_node(TargetEntry, cell)->expr), strip_relabeling(expr)))
			return true;
	return false;
}

/* Has some clause of the query a key that can have only one value? */
static bool
has_constant_key(const PlannerInfo *root)
{
	ListCell *cell;
	ListCell *member;

	foreach(cell, root->eq_classes)
		foreach(member, lfirst_node(EquivalenceClass, cell)->ec_members)
			if (lfirst_node(EquivalenceClass, cell)->ec_has_const &&
				is_key_of_a_clause(root, lfirst_node(EquivalenceMember, member)->em_expr))
				return true;
	return false;
}

bool
was_written_without_keys(PlannerInfo *root, const WindowClause *window)
{
	ListCell *cell;

	if (window->partitionClause != NIL || window->orderClause != NIL)
		return false;
	foreach(cell, (List *) notes_holder(root)->fdw_private)
		if (lfirst_node(WindowClause, cell)->winref == window->winref)
			return lfirst_node(WindowClause, cell)->partitionClause == NIL;

	/* The query reads only subqueries or functions.  In doubt, the tie rule applies. */
	return !REMOVES_PARTITION_KEYS || !has_constant_key(root);
}
