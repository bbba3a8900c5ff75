/*
 * spelling_extreme.c
 *		Reads a subquery that finds the greatest or least key of each group.
 *
 * The joined, the IN and the correlated spelling differ only in where their links
 * stand.  Once the subquery's outputs are traced to its table, all three read
 *
 *		rival.user_id = own.user_id AND max(rival.ts) = own.ts
 *
 * A NULL equals nothing, so a row with one in a linked column loses.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "query/spelling_parts.h"

/* Is there exactly one aggregate among the outputs, and does it give the type that it takes? */
bool
could_be_extreme(const Query *query)
{
	int ncalls = 0;
	ListCell *cell;

	if (!query->hasAggs || !is_plain_select(query))
		return false;
	foreach(cell, query->targetList)
	{
		const Aggref *call = (Aggref *) lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(call, Aggref))
			continue;
		if (list_length(call->aggargtypes) != 1 || linitial_oid(call->aggargtypes) != call->aggtype)
			return false;
		ncalls++;
	}
	return ncalls == 1;
}

/* The operator by whose order an aggregate is just the first value, as max is by ">". */
static Oid
aggregate_order(Oid function)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
	Oid opno;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", function);
	opno = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop;
	ReleaseSysCache(tuple);
	return opno;
}

static Var *
rival_column(Node *expr, Query *query)
{
	Var *column = as_column(without_group_vars(query, expr));

	return column != NULL ? (Var *) as_rival((Node *) column, query) : NULL;
}

static bool
read_call(const Aggref *call, Extreme *extreme)
{
	Var *column =
		rival_column((Node *) linitial_node(TargetEntry, call->args)->expr, extreme->query);
	Oid opno = aggregate_order(call->aggfnoid);
	const TypeCacheEntry *type;

	if (column == NULL || !OidIsValid(opno) || call->agglevelsup != 0 || call->aggfilter != NULL ||
		call->aggorder != NIL || call->inputcollid != column->varcollid)
		return false;
	type = lookup_type_cache(column->vartype, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	extreme->key = (ContestKey){column, opno == type->gt_opr};
	return opno == type->gt_opr || opno == type->lt_opr;
}

static bool
read_output(const TargetEntry *output, Extreme *extreme)
{
	const SortGroupClause *group =
		get_sortgroupref_clause_noerr(output->ressortgroupref, extreme->query->groupClause);
	Var *column;

	if (IsA(output->expr, Aggref))
	{
		if (!read_call((Aggref *) output->expr, extreme))
			return false;
		column = extreme->key.column;
	}
	else
	{
		const TypeCacheEntry *type;

		column = rival_column((Node *) output->expr, extreme->query);
		if (column == NULL || group == NULL || column->vartype != exprType((Node *) output->expr) ||
			column->varcollid != exprCollation((Node *) output->expr))
			return false;
		type = lookup_type_cache(column->vartype, TYPECACHE_EQ_OPR | TYPECACHE_GT_OPR);
		if (group->eqop != type->eq_opr || !OidIsValid(type->gt_opr))
			return false;
		extreme->groups = lappend(extreme->groups, column);
	}
	if (!output->resjunk)
		extreme->outputs = lappend(extreme->outputs, column);
	return true;
}

/* The subquery stands one level below the block.  It is not changed. */
bool
read_extreme(Query *query, Extreme *extreme)
{
	ListCell *cell;

	if (!could_be_extreme(query))
		return false;
	*extreme = (Extreme){.query = query, .table = rt_fetch(lone_table(query), query->rtable)};
	foreach(cell, query->targetList)
		if (!read_output(lfirst(cell), extreme))
			return false;
	extreme->conditions = conjuncts_of(as_rival(query->jointree->quals, query));
	return !has_column(extreme->groups, extreme->key.column);
}

static Node *
trace_outputs(Node *node, List *outputs)
{
	if (node != NULL && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK)
		return list_nth(outputs, ((Param *) node)->paramid - 1);
	if (node != NULL && IsA(node, SubLink))
		return node;
	return expression_tree_mutator(node, trace_outputs, outputs);
}

/* The comparisons of an IN, with a column of RIVAL for each output of the subquery. */
List *
sublink_links(const SubLink *sublink, const Extreme *extreme)
{
	return conjuncts_of(trace_outputs(sublink->testexpr, extreme->outputs));
}

static bool
read_equality(Node *condition, Contest *contest, List **columns)
{
	Link link = read_link(condition, RIVAL);

	if (link.comparison != COMPARES_EQUAL || !joins_own_column(contest, link))
		return false;
	if (!has_column(*columns, link.column))
		*columns = lappend(*columns, link.column);
	return true;
}

/*
 * The links are the conditions that compare the subquery's outputs with the own
 * side.  Returns why they do not make a contest, or NULL.
 */
const char *
read_extreme_contest(const Extreme *extreme, List *links, Contest *contest)
{
	Var *key = extreme->key.column;
	List *linked = NIL;
	ListCell *cell;

	*contest = (Contest){.rivals = extreme->table,
						 .subquery = extreme->query,
						 .rivals_rti = lone_table(extreme->query),
						 .keys = list_make1((void *) &extreme->key)};
	foreach(cell, extreme->conditions)
	{
		if (is_filter(lfirst(cell)))
			contest->filters = lappend(contest->filters, lfirst(cell));
		else if (!read_equality(lfirst(cell), contest, &linked) || has_column(linked, key))
			return "a condition of the subquery is neither a filter nor a match of the group";
	}
	foreach(cell, links)
		if (!read_equality(lfirst(cell), contest, &linked))
			return "a column is not matched with itself, by its own equality";
	if (!has_column(linked, key))
		return "the key is not matched";

	contest->not_null = contest->implied_by = linked;
	contest->winner_is_rival = is_unique(extreme->table, key);
	foreach(cell, linked)
		if (lfirst_node(Var, cell)->varattno != key->varattno)
			contest->groups = lappend(contest->groups, lfirst(cell));
	foreach(cell, extreme->groups)
	{
		if (has_column(linked, lfirst(cell)))
			continue;
		if (!contest->winner_is_rival)
			return "a row could match the key of another group";
		contest->groups = lappend(contest->groups, lfirst(cell));
	}
	return contest->groups == NIL ? "there are no groups" : NULL;
}

bool
is_correlated(const Extreme *extreme)
{
	return contain_vars_of_level((Node *) extreme->query, 1);
}
