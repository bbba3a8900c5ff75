/*
 * outer_query.c
 *		Finds the conditions that the outer query applies to a subquery.
 *
 * The planner does not tell a subquery which relation it is being planned for.
 * But it sizes the outer query's relations in a fixed order, by range table
 * index and each parent's children in list order, and that plans each subquery
 * in turn unless it is provably empty.  So ours is the first that is neither.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "query/outer_query.h"

typedef struct Substitution
{
	List *outputs;
	Index relid;
} Substitution;

static RelOptInfo *
first_unplanned(PlannerInfo *outer, RelOptInfo *rel)
{
	ListCell *cell;

	check_stack_depth();
	if (rel == NULL || rel->rtekind != RTE_SUBQUERY || rel->subroot != NULL || IS_DUMMY_REL(rel))
		return NULL;
	if (!planner_rt_fetch(rel->relid, outer)->inh)
		return rel;

	/* A flattened UNION ALL */
	foreach(cell, outer->append_rel_list)
	{
		AppendRelInfo *link = lfirst(cell);
		RelOptInfo *found = link->parent_relid == rel->relid
								? first_unplanned(outer, outer->simple_rel_array[link->child_relid])
								: NULL;

		if (found != NULL)
			return found;
	}
	return NULL;
}

RelOptInfo *
outer_relation(PlannerInfo *root)
{
	PlannerInfo *outer = root->parent_root;

	/*
	 * Sublinks and CTEs are planned before the outer query has relations, or at
	 * least before they have conditions.  Set operations have none.
	 */
	if (outer == NULL || outer->simple_rel_array == NULL || outer->parse->setOperations != NULL)
		return NULL;
	for (int relid = 1; relid < outer->simple_rel_array_size; relid++)
	{
		RelOptInfo *rel = outer->simple_rel_array[relid];

		rel = rel != NULL && rel->reloptkind == RELOPT_BASEREL ? first_unplanned(outer, rel) : NULL;
		if (rel != NULL)
			return rel;
	}
	return NULL;
}

static Node *
substitute(Node *node, Substitution *substitution)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && ((Var *) node)->varno == (int) substitution->relid &&
		((Var *) node)->varattno > 0)
		return (Node *) copyObject(
			get_tle_by_resno(substitution->outputs, ((Var *) node)->varattno)->expr);
	return expression_tree_mutator(node, substitute, substitution);
}

Node *
condition_inside(PlannerInfo *root, const RelOptInfo *outer, Node *condition)
{
	Substitution substitution = {root->processed_tlist, outer->relid};

	return substitute(condition, &substitution);
}
