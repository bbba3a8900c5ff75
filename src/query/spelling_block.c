/*
 * spelling_block.c
 *		Reads the FROM and WHERE of a query, and finds and moves its Vars.
 *
 * It makes no difference whether a condition stands in WHERE or in an inner join,
 * unless that join is on a side of an outer join that can be set to NULL.  In
 *
 *		FROM a JOIN b ON p LEFT JOIN (c JOIN d ON q) ON r WHERE s AND t
 *
 * the members are a and b, and the conditions are p, s and t.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "query/spelling_parts.h"

/* A walk over the Vars of one query, wherever they stand in it. */
typedef struct VarWalk
{
	Query *query;
	Index depth;
	int rti;
	List *found;
	bool finds_all; /* also those in the column lists of joins that nothing reads */
} VarWalk;

typedef struct Renumbering
{
	int from;
	int to;
	bool leaves_subquery;
} Renumbering;

List *
conjuncts_of(Node *condition)
{
	List *conjuncts = NIL;
	ListCell *cell;

	check_stack_depth();
	if (!is_andclause(condition))
		return condition != NULL ? list_make1(condition) : NIL;
	foreach(cell, ((BoolExpr *) condition)->args)
		conjuncts = list_concat(conjuncts, conjuncts_of(lfirst(cell)));
	return conjuncts;
}

/* The scope is NULL for an item that an outer join can set to NULL. */
static void
read_from_item(QueryBlock *block, Node *item, Node *scope)
{
	JoinExpr *join;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
	{
		Member *member = palloc(sizeof(Member));

		*member = (Member){((RangeTblRef *) item)->rtindex, scope};
		if (scope != NULL)
			block->members = lappend(block->members, member);
		block->nrelations++;
		return;
	}

	/* The parser nests no FROM list in another, but an extension might.  We leave it alone. */
	if (!IsA(item, JoinExpr))
	{
		block->nrelations += list_length(castNode(FromExpr, item)->fromlist);
		return;
	}
	join = (JoinExpr *) item;
	if (scope == NULL || join->jointype == JOIN_INNER)
	{
		read_from_item(block, join->larg, scope);
		read_from_item(block, join->rarg, scope);
		if (scope == NULL)
			return;
		block->inner_joins = lappend(block->inner_joins, join);
		block->conditions = list_concat(block->conditions, conjuncts_of(join->quals));
		return;
	}
	read_from_item(block, join->larg, join->jointype == JOIN_LEFT ? join->larg : NULL);
	read_from_item(block, join->rarg, join->jointype == JOIN_RIGHT ? join->rarg : NULL);
	block->outer_joins = lappend(block->outer_joins, join);
}

void
read_block(QueryBlock *block)
{
	FromExpr *from = block->query->jointree;
	ListCell *cell;

	block->nrelations = 0;
	block->members = block->conditions = block->inner_joins = block->outer_joins = NIL;
	foreach(cell, from->fromlist)
		read_from_item(block, lfirst(cell), (Node *) from);
	block->conditions = list_concat(block->conditions, conjuncts_of(from->quals));
}

const Member *
find_member(const QueryBlock *block, int rti)
{
	ListCell *cell;

	foreach(cell, block->members)
		if (((Member *) lfirst(cell))->rti == rti)
			return lfirst(cell);
	return NULL;
}

static bool
names_relation(Node *node, int *rti)
{
	if (IsA(node, RangeTblRef))
		return ((RangeTblRef *) node)->rtindex == *rti;
	if (IsA(node, JoinExpr))
		return names_relation(((JoinExpr *) node)->larg, rti) ||
			   names_relation(((JoinExpr *) node)->rarg, rti);
	return expression_tree_walker((Node *) castNode(FromExpr, node)->fromlist, names_relation, rti);
}

bool
from_item_holds(Node *item, int rti)
{
	return names_relation(item, &rti);
}

List *
conditions_but(const QueryBlock *block, Node *condition)
{
	return list_delete_ptr(list_copy(block->conditions), condition);
}

/* Replaces all the block's conditions.  The new ones stand in WHERE. */
void
set_conditions(QueryBlock *block, List *conditions)
{
	ListCell *cell;

	foreach(cell, block->inner_joins)
		lfirst_node(JoinExpr, cell)->quals = NULL;
	block->query->jointree->quals = conditions ? (Node *) make_ands_explicit(conditions) : NULL;
}

SubLink *
as_sublink(Node *node, SubLinkType type)
{
	return IsA(node, SubLink) && ((SubLink *) node)->subLinkType == type ? (SubLink *) node : NULL;
}

SubLink *
as_negated_sublink(Node *node, SubLinkType type)
{
	return is_notclause(node) ? as_sublink((Node *) get_notclausearg(node), type) : NULL;
}

/* The range table index of a query's table, if that is all of its FROM, or else 0. */
int
lone_table(const Query *query)
{
	List *from = query->jointree->fromlist;
	int rti;

	if (list_length(from) != 1 || !IsA(linitial(from), RangeTblRef))
		return 0;
	rti = linitial_node(RangeTblRef, from)->rtindex;
	return rt_fetch(rti, query->rtable)->rtekind == RTE_RELATION ? rti : 0;
}

/* Does it do no more than filter, and perhaps aggregate, one table? */
bool
is_plain_select(const Query *query)
{
	return query->commandType == CMD_SELECT && lone_table(query) != 0 && query->cteList == NIL &&
		   !query->hasWindowFuncs && !query->hasTargetSRFs && query->groupingSets == NIL &&
		   query->havingQual == NULL && query->distinctClause == NIL && query->limitCount == NULL &&
		   query->limitOffset == NULL && query->rowMarks == NIL;
}

static Node *
renumber_mutator(Node *node, Renumbering *renumbering)
{
	Var *var;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, renumber_mutator, renumbering);
	var = (Var *) copyObject(node);
	if (var->varlevelsup == 0 && var->varno == renumbering->from)
	{
		var->varno = renumbering->to;
		var->varnosyn = Max(renumbering->to, 0);
		var->varattnosyn = var->varattno;
	}
	else if (var->varlevelsup > 0 && renumbering->leaves_subquery)
		var->varlevelsup--;
	return (Node *) var;
}

/* A copy of an expression over another relation.  Subqueries in it are not adjusted. */
Node *
renumber(Node *node, int from, int to)
{
	Renumbering renumbering = {from, to, false};

	return renumber_mutator(node, &renumbering);
}

/* The same for an expression from a subquery on one table, which becomes the rival side. */
Node *
as_rival(Node *node, const Query *subquery)
{
	Renumbering renumbering = {lone_table(subquery), RIVAL, true};

	return renumber_mutator(node, &renumbering);
}

static bool
find_vars(Node *node, VarWalk *walk)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) && ((Var *) node)->varlevelsup == walk->depth)
	{
		Var *var = (Var *) node;
		RangeTblEntry *rte = rt_fetch(var->varno, walk->query->rtable);

		if (var->varno == walk->rti)
			walk->found = lappend(walk->found, var);
		else if (rte->rtekind == RTE_JOIN && !walk->finds_all)
		{
			Index depth = walk->depth;

			walk->depth = 0;
			find_vars(var->varattno == InvalidAttrNumber
						  ? (Node *) rte->joinaliasvars
						  : list_nth(rte->joinaliasvars, var->varattno - 1),
					  walk);
			walk->depth = depth;
		}
		return false;
	}
	if (IsA(node, Query))
	{
		walk->depth++;
		query_tree_walker((Query *) node, find_vars, walk, 0);
		walk->depth--;
		return false;
	}
	return expression_tree_walker(node, find_vars, walk);
}

/* The columns of a relation that a query reads, as new Vars over RIVAL. */
List *
columns_used(Query *query, int rti)
{
	VarWalk walk = {.query = query, .rti = rti};
	List *columns = NIL;
	ListCell *cell;

	query_tree_walker(query, find_vars, &walk, QTW_IGNORE_JOINALIASES);
	foreach(cell, walk.found)
	{
		const Var *var = lfirst(cell);

		if (!has_column(columns, var))
			columns = lappend(columns, makeVar(RIVAL, var->varattno, var->vartype, var->vartypmod,
											   var->varcollid, 0));
	}
	return columns;
}

/* Makes a query read one column in the place of another, of the same type. */
void
move_column(Query *query, int rti, AttrNumber from, int to_rti, AttrNumber to)
{
	VarWalk walk = {.query = query, .rti = rti, .finds_all = true};
	ListCell *cell;

	query_tree_walker(query, find_vars, &walk, 0);
	foreach(cell, walk.found)
	{
		Var *var = lfirst(cell);

		if (var->varattno != from)
			continue;
		var->varnosyn = var->varno = to_rti;
		var->varattnosyn = var->varattno = to;
	}
}
