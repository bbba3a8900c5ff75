/*
 * spelling_proofs.c
 *		The facts about operators, tables and errors that the spellings rest on.
 *
 * Each test says "no" of whatever it does not know.  A ranking compares by a
 * column's own order and collation, so for a text column
 *
 *		l.name > e.name					is a link that a ranking can stand for
 *		l.name ~>~ e.name				is not
 *		l.name > e.name COLLATE "C"		is not
 *
 * A plan depends on its tables, so the plan cache drops it when a constraint, an
 * index or a child table comes or goes.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "compat.h"
#include "query/effects.h"
#include "query/spelling_parts.h"

/* The column that an expression is, apart from casts that change no bit, or NULL. */
Var *
as_column(Node *node)
{
	Var *var;

	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	var = (Var *) node;
	return IsA(node, Var) && var->varlevelsup == 0 && var->varattno != InvalidAttrNumber ? var
																						 : NULL;
}

/* All the columns are of one table. */
bool
has_column(List *columns, const Var *column)
{
	ListCell *cell;

	foreach(cell, columns)
		if (lfirst_node(Var, cell)->varattno == column->varattno)
			return true;
	return false;
}

/* Reads "left op right" as a comparison of a column of varno with a column of something else. */
Link
read_operands(Oid opno, Oid collation, Node *left, Node *right, int varno)
{
	Link link = {COMPARES_OTHERWISE, as_column(left), as_column(right)};
	const TypeCacheEntry *type;
	bool swapped;

	if (link.column == NULL || link.other == NULL ||
		(link.column->varno == varno) == (link.other->varno == varno))
		return link;
	swapped = link.other->varno == varno;
	if (swapped)
		link = (Link){COMPARES_OTHERWISE, link.other, link.column};

	type = lookup_type_cache(link.column->vartype,
							 TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	if (collation != link.column->varcollid || !OidIsValid(type->lt_opr) ||
		!OidIsValid(type->gt_opr) || !op_strict(opno) ||
		(type_is_collatable(link.column->vartype) && !OidIsValid(collation)))
		return link;
	if (opno == type->eq_opr)
		link.comparison = COMPARES_EQUAL;
	else if (opno == type->gt_opr || opno == type->lt_opr)
		link.comparison = (opno == type->gt_opr) != swapped ? COMPARES_GREATER : COMPARES_LESS;
	return link;
}

Link
read_link(Node *condition, int varno)
{
	OpExpr *op = (OpExpr *) condition;

	if (!IsA(condition, OpExpr) || list_length(op->args) != 2)
		return (Link){COMPARES_OTHERWISE};
	return read_operands(op->opno, op->inputcollid, linitial(op->args), lsecond(op->args), varno);
}

/* Is it a link between the same column on both sides?  The first such names the own side. */
bool
joins_own_column(Contest *contest, Link link)
{
	if (link.comparison == COMPARES_OTHERWISE || link.column->varattno != link.other->varattno ||
		(contest->rti != 0 && contest->rti != link.other->varno))
		return false;
	contest->rti = link.other->varno;
	return true;
}

static bool
reads_more_than_rival(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varno != RIVAL;
	return IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   expression_tree_walker(node, reads_more_than_rival, context);
}

/* Does a condition depend on nothing but a rival's row? */
bool
is_filter(Node *condition)
{
	return !reads_more_than_rival(condition, NULL);
}

static bool
proves_unique(Relation index, const Var *column)
{
	const FormData_pg_index *form = index->rd_index;

	return form->indisunique && form->indimmediate && !form->indcheckxmin &&
		   form->indnkeyatts == 1 && index->rd_indcollation[0] == column->varcollid &&
		   index->rd_opfamily[0] ==
			   lookup_type_cache(column->vartype, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

/* Does an index of all the table's rows start with this column? */
static bool
has_index_on(const RangeTblEntry *table, const Var *column, bool unique)
{
	Relation relation = table_open(table->relid, NoLock);
	bool found = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(relation))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		found |=
			index->rd_index->indisvalid && index->rd_index->indkey.values[0] == column->varattno &&
			RelationGetIndexPredicate(index) == NIL &&
			(!unique || (constraints_cover_all_rows(relation) && proves_unique(index, column)));
		index_close(index, NoLock);
	}
	table_close(relation, NoLock);
	return found;
}

/* Do no two rows have equal values?  Many may have NULL. */
bool
is_unique(const RangeTblEntry *table, const Var *column)
{
	if (column->varattno == SelfItemPointerAttributeNumber)
		return has_positions(table);
	return column->varattno > 0 && has_index_on(table, column, true);
}

bool
leads_an_index(const RangeTblEntry *table, List *columns)
{
	ListCell *cell;

	foreach(cell, columns)
		if (has_index_on(table, lfirst(cell), false))
			return true;
	return false;
}

/* Dropped columns count too. */
int
count_columns(const RangeTblEntry *table)
{
	Relation relation = table_open(table->relid, NoLock);
	int count = RelationGetNumberOfAttributes(relation);

	table_close(relation, NoLock);
	return count;
}

/* Does ctid name each row of the table, in the order of a scan? */
bool
has_positions(const RangeTblEntry *table)
{
	Relation relation = table_open(table->relid, NoLock);
	bool result =
		!relation->rd_rel->relhassubclass && relation->rd_tableam == GetHeapamTableAmRoutine();

	table_close(relation, NoLock);
	return result;
}

/* The server's comparisons of single values raise no errors, though not all are leakproof. */
static bool
is_harmless_operator(Oid opno)
{
	Oid left;
	Oid right;

	op_input_types(opno, &left, &right);
	return get_func_leakproof(get_opcode(opno)) ||
		   (opno < FirstGenbkiObjectId && btree_meanings_of(opno) != NIL &&
			(left == ANYENUMOID || get_typtype(left) != TYPTYPE_PSEUDO));
}

static bool
may_raise_walker(Node *node, void *context)
{
	if (node == NULL || (!contain_var_clause(node) && !checkExprHasSubLink(node)))
		return false;
	if (IsA(node, List) || IsA(node, BoolExpr) || IsA(node, BooleanTest) || IsA(node, NullTest) ||
		(IsA(node, OpExpr) && is_harmless_operator(((OpExpr *) node)->opno)) ||
		(IsA(node, ScalarArrayOpExpr) && is_harmless_operator(((ScalarArrayOpExpr *) node)->opno)))
		return expression_tree_walker(node, may_raise_walker, context);
	return can_fail(node);
}

/* Might it raise an error for some rows and not for others? */
bool
may_raise(Node *node)
{
	return may_raise_walker(node, NULL);
}

static bool
has_virtual_column(const RangeTblEntry *table)
{
	Relation relation = table_open(table->relid, NoLock);
	TupleDesc desc = RelationGetDescr(relation);
	bool found = false;

	for (int i = 0; i < desc->natts; i++)
	{
		char generated = TupleDescAttr(desc, i)->attgenerated;

		found |= generated != '\0' && generated != ATTRIBUTE_GENERATED_STORED;
	}
	table_close(relation, NoLock);
	return found;
}

/* Returns why one scan of the whole table cannot stand for those that were written, or NULL. */
const char *
table_obstacle(const RangeTblEntry *table)
{
	if (table->relkind != RELKIND_RELATION && table->relkind != RELKIND_PARTITIONED_TABLE &&
		table->relkind != RELKIND_MATVIEW)
		return "it reads something other than a local table";
	if (table->tablesample != NULL)
		return "it reads a sample";
	if (may_raise((Node *) table->securityQuals) || has_virtual_column(table))
		return "a policy or a virtual column could raise an error for rows that were not read";
	return NULL;
}

/*
 * Returns why a block's rows must be found as written, or NULL.  The arguments
 * are what a rewrite would leave of it.  A condition that may raise an error must
 * meet no new rows, and so must be the only one: which of several comes first
 * depends on the plan.
 */
const char *
block_obstacle(const QueryBlock *block, List *conditions, int nrelations)
{
	ListCell *cell;

	if (block->query->rowMarks != NIL)
		return "the query locks rows";
	if (block->order == ORDER_PICKS_ROWS)
		return "a LIMIT without ORDER BY would take other rows";
	if (nrelations == 1 && list_length(conditions) <= 1)
		return NULL;
	conditions = list_copy(conditions);
	if (nrelations > 1)
		foreach(cell, block->outer_joins)
			conditions = lappend(conditions, lfirst_node(JoinExpr, cell)->quals);
	return may_raise((Node *) conditions)
			   ? "another condition could raise an error for rows that it did not meet"
			   : NULL;
}

/*
 * Returns why a condition that a scan tests row by row, with a subquery, cannot
 * become a join to all the groups of that subquery, or NULL.
 */
const char *
scan_to_join_obstacle(const QueryBlock *block, const Extreme *extreme, Node *condition)
{
	const char *obstacle = table_obstacle(extreme->table);

	if (block->rewriting->for_cursor)
		return "WHERE CURRENT OF would lose the cursor's row";
	if (obstacle != NULL)
		return obstacle;
	if (may_raise((Node *) extreme->conditions))
		return "a filter could raise an error for rows that it did not meet";
	return block_obstacle(block, conditions_but(block, condition), block->nrelations);
}

/* Can the order of a scan be seen, if a block has this many relations?  That of a join is open. */
bool
shows_scan_order(const QueryBlock *block, int nrelations)
{
	return block->order == ORDER_SHOWN && nrelations == 1;
}
