/*
 * spelling_build.c
 *		Makes the parts of a query, as the parser would have.
 *
 * A new query has one source, with range table index 1.  So
 *
 *		query = select_from(make_subquery_rte(inner, "s"), NIL);
 *		add_output(query, output_var(<an output of inner>));
 *
 * gives "SELECT s.x FROM (<inner>) s".
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_clause.h"
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "query/spelling_parts.h"

static Query *
make_select(void)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->jointree = makeFromExpr(NIL, NULL);
	return query;
}

static Node *
make_reference(int rti)
{
	RangeTblRef *reference = makeNode(RangeTblRef);

	reference->rtindex = rti;
	return (Node *) reference;
}

/* The subquery must have all its outputs. */
RangeTblEntry *
make_subquery_rte(Query *subquery, const char *name)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, subquery->targetList)
	{
		const TargetEntry *output = lfirst(cell);

		if (!output->resjunk)
			names = lappend(names, makeString(pstrdup(output->resname)));
	}
	rte->rtekind = RTE_SUBQUERY;
	rte->subquery = subquery;
	rte->alias = makeAlias(name, NIL);
	rte->eref = makeAlias(name, names);
	rte->inFromCl = true;
	return rte;
}

Query *
select_from(RangeTblEntry *source, List *conditions)
{
	Query *query = make_select();

	query->rtable = list_make1(source);
	query->jointree = makeFromExpr(list_make1(make_reference(1)),
								   conditions ? (Node *) make_ands_explicit(conditions) : NULL);
	return query;
}

/* Reads a table of owner's, with the same privileges and policies.  Conditions are over RIVAL. */
Query *
select_from_table(const Query *owner, int rti, List *conditions)
{
	RangeTblEntry *table = copyObject(rt_fetch(rti, owner->rtable));
	Query *query = select_from(table, (List *) renumber((Node *) conditions, RIVAL, 1));

	Assert(table->rtekind == RTE_RELATION && !checkExprHasSubLink((Node *) table->securityQuals));
	carry_privileges(table, owner, query);
	table->securityQuals = (List *) renumber((Node *) table->securityQuals, rti, 1);
	return query;
}

/* The two queries have outputs of the same types, and read nothing of an outer query. */
Query *
make_union_all(Query *left, Query *right)
{
	Query *query = make_select();
	SetOperationStmt *both = makeNode(SetOperationStmt);
	ListCell *cell;

	query->rtable =
		list_make2(make_subquery_rte(left, "first"), make_subquery_rte(right, "second"));
	query->setOperations = (Node *) both;
	both->op = SETOP_UNION;
	both->all = true;
	both->larg = make_reference(1);
	both->rarg = make_reference(2);
	foreach(cell, left->targetList)
	{
		Var *column = output_var(lfirst(cell));

		both->colTypes = lappend_oid(both->colTypes, column->vartype);
		both->colTypmods = lappend_int(both->colTypmods, column->vartypmod);
		both->colCollations = lappend_oid(both->colCollations, column->varcollid);
		add_output(query, (Expr *) column);
	}
	return query;
}

TargetEntry *
add_output(Query *query, Expr *expr)
{
	TargetEntry *output = makeTargetEntry(expr, (AttrNumber) (list_length(query->targetList) + 1),
										  pstrdup("?column?"), false);

	/* EXPLAIN shows the name. */
	if (IsA(expr, Var) && as_column((Node *) expr) != NULL)
		output->resname = pstrdup(get_rte_attribute_name(
			rt_fetch(((Var *) expr)->varno, query->rtable), ((Var *) expr)->varattno));
	query->targetList = lappend(query->targetList, output);
	return output;
}

/* An output, as the query that selects from it sees it. */
Var *
output_var(const TargetEntry *output)
{
	return makeVarFromTargetEntry(1, (TargetEntry *) output);
}

SortGroupClause *
make_sort_key(Query *query, TargetEntry *output, bool descending, bool nulls_first)
{
	SortGroupClause *key = makeNode(SortGroupClause);
	Oid less;
	Oid greater;

	get_sort_group_operators(exprType((Node *) output->expr), true, true, true, &less, &key->eqop,
							 &greater, &key->hashable);
	key->tleSortGroupRef = assignSortGroupRef(output, query->targetList);
	key->sortop = descending ? greater : less;
	key->nulls_first = nulls_first;
	set_sort_direction(key, descending);
	return key;
}

/* Outputs a ranking, or a value function of the argument, over the query's only window. */
Var *
add_window_call(Query *query, Oid function, Expr *argument)
{
	WindowFunc *call = makeNode(WindowFunc);
	TargetEntry *output;

	Assert(list_length(query->windowClause) == 1);
	call->winfnoid = function;
	call->wintype = INT8OID;
	if (argument != NULL)
	{
		call->args = list_make1(argument);
		call->wintype = exprType((Node *) argument);
		call->wincollid = call->inputcollid = exprCollation((Node *) argument);
	}
	call->winref = linitial_node(WindowClause, query->windowClause)->winref;
	call->location = -1;
	query->hasWindowFuncs = true;
	output = add_output(query, (Expr *) call);
	output->resname = get_func_name(function);
	return output_var(output);
}

Expr *
make_equality(Expr *left, Expr *right)
{
	Oid opno = lookup_type_cache(exprType((Node *) left), TYPECACHE_EQ_OPR)->eq_opr;

	return make_opclause(opno, BOOLOID, false, left, right, InvalidOid,
						 exprCollation((Node *) left));
}

/* Tests "rank <= limit".  The planner would take "rank = 1" to leave hardly any rows. */
Expr *
make_rank_test(Var *rank, int64 limit)
{
	Oid family = lookup_type_cache(INT8OID, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	Oid opno = get_opfamily_member(family, INT8OID, INT8OID, BTLessEqualStrategyNumber);
	Const *value = makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(limit), false,
							 FLOAT8PASSBYVAL);

	return make_opclause(opno, BOOLOID, false, (Expr *) copyObject(rank), (Expr *) value,
						 InvalidOid, InvalidOid);
}

/* Tests the value itself, and not the fields of a row. */
Expr *
make_null_test(Expr *expr, NullTestType type)
{
	NullTest *test = makeNode(NullTest);

	test->arg = copyObject(expr);
	test->nulltesttype = type;
	test->location = -1;
	return (Expr *) test;
}

Var *
make_ctid_var(int varno)
{
	return makeVar(varno, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0);
}

/*
 * Keeps the privilege checks of a subquery on one table that is no longer run.
 * The server checks each table and view of a range table, even if FROM does not
 * name it.  It does not look into a subquery that FROM does not name.
 */
void
keep_checks(Query *query, const Query *dropped)
{
	ListCell *cell;

	Assert(lone_table(dropped) != 0);
	foreach(cell, dropped->rtable)
	{
		RangeTblEntry *rte = copyObject(lfirst_node(RangeTblEntry, cell));

		if (rte->rtekind != RTE_RELATION)
			continue;
		carry_privileges(rte, dropped, query);
		rte->securityQuals = NIL;
		query->rtable = lappend(query->rtable, rte);
	}
}

/* Puts a single row of NULLs in the place of a relation.  The planner removes a join to that. */
void
replace_by_nulls(Query *query, int rti)
{
	RangeTblEntry *old = rt_fetch(rti, query->rtable);
	Query *nulls = make_select();
	List *columns;
	ListCell *cell;

	expand_all_columns(old, rti, &columns);
	foreach(cell, columns)
	{
		Node *column = lfirst(cell);

		add_output(nulls, (Expr *) makeNullConst(exprType(column), exprTypmod(column),
												 exprCollation(column)));
	}
	lfirst(list_nth_cell(query->rtable, rti - 1)) = make_subquery_rte(nulls, old->eref->aliasname);

	/* The old entry stays for its privilege checks. */
	old->securityQuals = NIL;
	query->rtable = lappend(query->rtable, old);
}
