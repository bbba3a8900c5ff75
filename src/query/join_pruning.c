/*
 * join_pruning.c
 *		Moves a bound from a join to the table that its order keys come from.
 *
 * Group the table's rows by all that the join looks at, and by the table's own group keys.  The
 * join cannot tell the rows of such a group apart: each meets the same partners, and with each
 * partner lands in the same group above.  If N rows of the group are better than some row, then
 * with any partner N joined rows are better than that row's.  So it cannot be within the bound,
 * whether the join repeats rows, drops them, or makes one group of several parents.  Each group
 * keeps a row, so no outer join adds another.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "query/effects.h"
#include "query/join_pruning.h"
#include "query/keys.h"

typedef enum Origin
{
	FROM_OTHERS, /* it has no column of the table */
	FROM_TABLE,	 /* it has only those, and can be computed for rows that the join would drop */
	FROM_BOTH
} Origin;

static Origin
origin_of(PlannerInfo *root, const RelOptInfo *table, Expr *expr)
{
	Relids relids = pull_varnos(root, without_outer_joins(root, (Node *) expr));

	if (!bms_is_member((int) table->relid, relids))
		return FROM_OTHERS;
	return bms_equal(relids, table->relids) && !can_fail((Node *) expr) ? FROM_TABLE : FROM_BOTH;
}

/*
 * Appends those of the keys that come from the table.  The others are the same for all rows that
 * meet one partner.  Stops, and returns false, at a key that depends on both.
 */
static bool
append_table_keys(PlannerInfo *root, const RelOptInfo *table, const List *keys, List **result)
{
	ListCell *cell;

	foreach(cell, keys)
	{
		PlanKey *key = memcpy(palloc(sizeof(PlanKey)), lfirst(cell), sizeof(PlanKey));
		Origin origin = origin_of(root, table, key->expr);

		if (origin == FROM_BOTH)
			return false;
		key->expr = (Expr *) without_outer_joins(root, (Node *) key->expr);
		if (origin == FROM_TABLE)
			*result = lappend(*result, key);
	}
	return true;
}

/* Adds the table's side of an equality of some B-tree family. */
static bool
add_join_key(PlannerInfo *root, const RelOptInfo *table, Expr *side, Oid family, Oid type,
			 Oid collation, List **keys)
{
	PlanKey *key =
		make_key((Expr *) without_outer_joins(root, (Node *) side),
				 get_opfamily_member(family, type, type, BTLessStrategyNumber), collation, false);

	if (key == NULL || origin_of(root, table, side) != FROM_TABLE)
		return false;
	*keys = lappend(*keys, key);
	return true;
}

static bool
add_class_keys(PlannerInfo *root, const RelOptInfo *table, const EquivalenceClass *class,
			   List **keys)
{
	ListCell *cell;

	if (!bms_is_member((int) table->relid, class->ec_relids) ||
		list_length(class->ec_members) < 2 ||
		(!class->ec_broken && (class->ec_has_const || bms_equal(class->ec_relids, table->relids))))
		return true;
	foreach(cell, class->ec_members)
	{
		const EquivalenceMember *member = lfirst(cell);

		if (!member->em_is_child && origin_of(root, table, member->em_expr) != FROM_OTHERS &&
			!add_join_key(root, table, member->em_expr, linitial_oid(class->ec_opfamilies),
						  member->em_datatype, class->ec_collation, keys))
			return false;
	}
	return true;
}

/* Any other condition than an equality could tell equal values apart. */
static bool
add_clause_key(PlannerInfo *root, const RelOptInfo *table, const RestrictInfo *condition,
			   List **keys)
{
	const OpExpr *equality = (OpExpr *) condition->clause;
	Oid types[2];
	int side;

	if (origin_of(root, table, condition->clause) == FROM_OTHERS)
		return true;
	if (condition->mergeopfamilies == NIL)
		return false;
	side = origin_of(root, table, linitial(equality->args)) == FROM_OTHERS;
	op_input_types(equality->opno, &types[0], &types[1]);
	return origin_of(root, table, list_nth(equality->args, !side)) == FROM_OTHERS &&
		   add_join_key(root, table, list_nth(equality->args, side),
						linitial_oid(condition->mergeopfamilies), types[side],
						equality->inputcollid, keys);
}

static bool
add_join_keys(PlannerInfo *root, const RelOptInfo *table, List **keys)
{
	ListCell *cell;

	foreach(cell, root->eq_classes)
		if (!add_class_keys(root, table, lfirst(cell), keys))
			return false;
	foreach(cell, table->joininfo)
		if (!add_clause_key(root, table, lfirst(cell), keys))
			return false;
	return true;
}

/* A volatile expression anywhere would be evaluated for fewer rows. */
static bool
query_is_volatile(PlannerInfo *root, const PathTarget *target)
{
	return is_volatile(root, (Node *) target->exprs) ||
		   contain_volatile_functions((Node *) root->parse) ||
		   is_volatile(root, (Node *) root->parse->jointree);
}

static RelOptInfo *
table_of_first_key(PlannerInfo *root, const Pruning *pruning)
{
	const List *keys = ((GroupEnd *) linitial(pruning->ends))->order_keys;
	int relid;

	if (keys == NIL ||
		!bms_get_singleton_member(
			pull_varnos(root,
						without_outer_joins(root, (Node *) ((PlanKey *) linitial(keys))->expr)),
			&relid))
		return NULL;
	return find_base_rel(root, relid);
}

RelOptInfo *
find_prunable_table(PlannerInfo *root, const Pruning *above, const PathTarget *target,
					Pruning *below)
{
	RelOptInfo *table = table_of_first_key(root, above);
	ListCell *cell;

	*below = (Pruning){.bound = above->bound};
	if (table == NULL || above->weight != NULL || root->placeholder_list != NIL ||
		root->hasLateralRTEs || root->parse->hasTargetSRFs ||
		!append_table_keys(root, table, above->group_keys, &below->group_keys) ||
		!add_join_keys(root, table, &below->group_keys) || query_is_volatile(root, target))
		return NULL;
	foreach(cell, above->ends)
	{
		const GroupEnd *end = lfirst(cell);
		GroupEnd *own =
			make_group_end(NIL, NIL, (Expr *) without_outer_joins(root, (Node *) end->filter));

		/* Without all the keys we cannot tell which of the tied rows win, and keep them all. */
		if (!append_table_keys(root, table, end->order_keys, &own->order_keys) ||
			!append_table_keys(root, table, end->tie_keys, &own->tie_keys))
		{
			own->tie_keys = NIL;
			below->bound.ranking = Max(below->bound.ranking, RANKING_RANK);
		}
		if (own->order_keys == NIL ||
			(end->filter != NULL && origin_of(root, table, end->filter) != FROM_TABLE))
			return NULL;
		below->ends = lappend(below->ends, own);
	}
	return table;
}
