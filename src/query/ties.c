/*
 * ties.c
 *		Finds out which part of the tie rule applies to an input.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "query/columns.h"
#include "query/keys.h"
#include "query/ties.h"
#include "values/relabel.h"

/* The server never evaluates these two expressions.  They name a column, in EXPLAIN too. */
Positions
table_positions(const RelOptInfo *rel, List *tables)
{
	CoerceViaIO *cast = makeNode(CoerceViaIO);

	cast->arg = (Expr *) makeVar((int) rel->relid, SelfItemPointerAttributeNumber, TIDOID, -1,
								 InvalidOid, 0);
	cast->resulttype = INT8OID;
	cast->coerceformat = COERCE_EXPLICIT_CAST;
	cast->location = -1;
	return (Positions){(Expr *) cast, tables};
}

/* The collation keeps it unequal to the stand-in for a real call of row_number(). */
Positions
arrival_positions(void)
{
	return (Positions){(Expr *) makeFuncExpr(F_ROW_NUMBER, INT8OID, NIL, InvalidOid,
											 C_COLLATION_OID, COERCE_EXPLICIT_CALL)};
}

PlanKey *
make_position_key(Positions positions)
{
	PlanKey *key = make_image_key(positions.expr);

	key->spec.sortop = Int8LessOperator;
	return key;
}

static bool query_has_order(const Query *query, List *parents);

/* parents lists the queries around the one whose range table this is in, innermost first. */
static bool
entry_has_order(const RangeTblEntry *rte, List *parents)
{
	ListCell *cell;

	switch (rte->rtekind)
	{
		case RTE_FUNCTION:
		case RTE_TABLEFUNC:
		case RTE_VALUES:
		case RTE_NAMEDTUPLESTORE:
			return true;
		case RTE_SUBQUERY:
			return rte->subquery != NULL && query_has_order(rte->subquery, parents);
		case RTE_CTE:
			parents = list_copy_tail(parents, (int) rte->ctelevelsup);
			foreach(cell, parents != NIL ? linitial_node(Query, parents)->cteList : NIL)
			{
				const CommonTableExpr *cte = lfirst(cell);

				if (strcmp(cte->ctename, rte->ctename) == 0)
					return cte->cterecursive || query_has_order((Query *) cte->ctequery, parents);
			}
			return false;
		default:
			return false;
	}
}

/* Does a query ask for an order, make one, or pass one on? */
static bool
query_has_order(const Query *query, List *parents)
{
	ListCell *cell;

	check_stack_depth();
	if (query->sortClause != NIL || query->hasTargetSRFs)
		return true;
	if (query->hasAggs || query->groupClause != NIL || query->distinctClause != NIL ||
		query->hasWindowFuncs || query->setOperations != NULL)
		return false;
	parents = lcons((Query *) query, list_copy(parents));
	foreach(cell, query->rtable)
		if (entry_has_order(lfirst(cell), parents))
			return true;
	return false;
}

/* Are rows with equal outputs in one partition of each of a query's windows? */
static bool
windows_keep_together(const Query *query, const List *outputs)
{
	ListCell *cell;
	ListCell *clause;

	foreach(cell, query->windowClause)
		foreach(clause, lfirst_node(WindowClause, cell)->partitionClause)
			if (!list_member(outputs, get_sortgroupclause_expr(lfirst(clause), query->targetList)))
				return false;
	return query->hasWindowFuncs;
}

static bool
subquery_keeps_together(const RelOptInfo *rel, const List *keys)
{
	const Query *subquery = rel->subroot->parse;
	List *outputs = NIL;
	ListCell *cell;

	foreach(cell, key_exprs(keys))
	{
		const Var *var = lfirst(cell);

		if (IsA(var, Var) && var->varno == (int) rel->relid && var->varattno > 0)
			outputs = lappend(outputs, get_tle_by_resno(subquery->targetList, var->varattno)->expr);
	}
	return subquery->distinctClause == NIL && windows_keep_together(subquery, outputs);
}

bool
input_has_own_order(PlannerInfo *root, const RelOptInfo *input_rel, const List *keys)
{
	List *parents;
	int relid = -1;

	if (IS_UPPER_REL(input_rel))
		return input_rel != fetch_upper_rel(root, UPPERREL_GROUP_AGG, NULL) &&
			   windows_keep_together(root->parse, key_exprs(keys));
	if (input_rel->reloptkind == RELOPT_BASEREL && input_rel->subroot != NULL &&
		subquery_keeps_together(input_rel, keys))
		return true;
	if (IsA(input_rel->cheapest_total_path, ProjectSetPath))
		return true;

	parents = list_make1(root->parse);
	for (const PlannerInfo *level = root->parent_root; level != NULL; level = level->parent_root)
		parents = lappend(parents, level->parse);
	while ((relid = bms_next_member(input_rel->relids, relid)) >= 0)
	{
		const RangeTblEntry *rte = planner_rt_fetch(relid, root);

		/* In a join, VALUES is a small table like any other. */
		if (entry_has_order(rte, parents) &&
			!(rte->rtekind == RTE_VALUES && IS_JOIN_REL(input_rel)))
			return true;
	}
	return false;
}

static bool
column_is_a_key(const IndexOptInfo *index, int column, const RangeTblEntry *table, const List *keys)
{
	ListCell *cell;

	foreach(cell, keys)
	{
		const PlanKey *key = lfirst(cell);
		const Var *var = (Var *) strip_relabeling(key->expr);

		if (IsA(var, Var) && var->varattno > 0 && var->varattno == index->indexkeys[column] &&
			op_in_opfamily(key->spec.eqop, index->opfamily[column]) &&
			same_equality(key->spec.collation, index->indexcollations[column]))
			return is_never_null(table, var);
	}
	return false;
}

static bool
keys_are_unique(PlannerInfo *root, const RelOptInfo *rel, const List *keys)
{
	ListCell *cell;

	if (rel->reloptkind != RELOPT_BASEREL || planner_rt_fetch(rel->relid, root)->inh)
		return false;
	foreach(cell, rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(cell);
		bool covered = index->unique && index->immediate && index->indpred == NIL;

		for (int c = 0; c < index->nkeycolumns && covered; c++)
			covered = column_is_a_key(index, c, planner_rt_fetch(rel->relid, root), keys);
		if (covered)
			return true;
	}
	return false;
}

static bool
is_fixed_by(const List *keys, const Expr *column)
{
	return IsA(column, Const) || (keys_include(keys, column) && equal_means_identical(column));
}

/* The rows of a GROUP BY differ on its keys, so these are all that matters about them. */
static const List *
telling_columns(PlannerInfo *root, const RelOptInfo *input_rel, const List *columns)
{
	List *groups;

	if (!IS_UPPER_REL(input_rel) || input_rel != fetch_upper_rel(root, UPPERREL_GROUP_AGG, NULL))
		return columns;
	groups = get_sortgrouplist_exprs(effective_group_clause(root), root->processed_tlist);
	return list_difference(groups, columns) == NIL ? groups : columns;
}

bool
ties_can_show(PlannerInfo *root, const RelOptInfo *input_rel, const List *columns, const List *keys)
{
	ListCell *cell;

	foreach(cell, telling_columns(root, input_rel, columns))
		if (!is_fixed_by(keys, lfirst(cell)))
			return !keys_are_unique(root, input_rel, keys);
	return false;
}

/* Columns come first, in the order of FROM and of their tables, where an id tends to lead. */
static int
compare_columns(const ListCell *a, const ListCell *b)
{
	const Var *left = lfirst(a);
	const Var *right = lfirst(b);

	return left->varno != right->varno ? left->varno - right->varno
									   : left->varattno - right->varattno;
}

List *
value_tie_keys(PlannerInfo *root, const RelOptInfo *input_rel, const List *columns,
			   const List *keys)
{
	List *vars = NIL;
	List *others = NIL;
	List *tie_keys = NIL;
	ListCell *cell;

	foreach(cell, telling_columns(root, input_rel, columns))
		if (IsA(lfirst(cell), Var))
			vars = list_append_unique(vars, lfirst(cell));
		else
			others = lappend(others, lfirst(cell));
	list_sort(vars, compare_columns);
	foreach(cell, list_concat(vars, others))
		if (!is_fixed_by(keys, lfirst(cell)))
			tie_keys = lappend(tie_keys, make_image_key(lfirst(cell)));
	return tie_keys;
}
