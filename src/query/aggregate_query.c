/*
 * aggregate_query.c
 *		Reads a query's aggregates, and proves which rows they need.
 *
 * Each call states its demand: an order, a number of rows and a filter.  max(k) needs the first row
 * by k descending, max_by(v, k, 3) the first three, and (array_agg(v ORDER BY k))[1:2] the first
 * two by k ascending.  count(DISTINCT x) needs any row for each x.  If all calls have such a
 * demand, the input can be pruned to their union.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"

#include "query/aggregate_calls.h"
#include "query/aggregate_query.h"
#include "query/columns.h"
#include "query/effects.h"
#include "query/keys.h"
#include "settings.h"
#include "window/catalog.h"

/* The search for the uses of one call of array_agg(). */
typedef struct PrefixSearch
{
	const Aggref *call;
	int64 prefix;
} PrefixSearch;

/* Returns true at a use that could see any element. */
static bool
find_subscripts(Node *node, PrefixSearch *search)
{
	const SubscriptingRef *ref = (SubscriptingRef *) node;
	const Const *last;

	if (node == NULL || IsA(node, Aggref))
		return equal(node, search->call);
	if (!IsA(node, SubscriptingRef) || !equal(ref->refexpr, search->call))
		return expression_tree_walker(node, find_subscripts, search);

	last = linitial(ref->refupperindexpr);
	if (last == NULL || !IsA(last, Const) || last->constisnull)
		return true;
	search->prefix = Max(search->prefix, DatumGetInt32(last->constvalue));
	return find_subscripts((Node *) list_make2(ref->refupperindexpr, ref->reflowerindexpr), search);
}

/* For an ordered array_agg() of which only the first elements are read, their number.  Else 0. */
static int64
used_prefix(const PlannerInfo *root, const Aggref *call)
{
	PrefixSearch search = {call, 1};

	if (call->aggfnoid != F_ARRAY_AGG_ANYNONARRAY || call->aggorder == NIL ||
		call->aggdistinct != NIL ||
		find_subscripts((Node *) list_make2(root->processed_tlist, root->parse->havingQual),
						&search))
		return 0;
	return search.prefix;
}

static bool
contains_ranking(Node *node, void *context)
{
	const WindowFunction *function;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, contains_ranking, context);
	function = find_window_function((WindowFunc *) node);
	return function != NULL && function->role != ROLE_NONE;
}

static bool
ranks_its_rows(const Query *parse)
{
	return parse->hasDistinctOn ||
		   (parse->hasWindowFuncs && contains_ranking((Node *) parse->targetList, NULL));
}

/* Does a ranking, a DISTINCT ON, or ORDER BY an aggregate with a LIMIT pick among the groups? */
static bool
groups_are_ranked(const PlannerInfo *root)
{
	const Query *parse = root->parse;
	const PlannerInfo *outer = root->parent_root;

	return ranks_its_rows(parse) ||
		   (parse->sortClause != NIL && parse->limitCount != NULL &&
			contain_agg_clause(
				get_sortgroupclause_expr(linitial(parse->sortClause), root->processed_tlist))) ||
		   (outer != NULL && outer->simple_rel_array != NULL && ranks_its_rows(outer->parse));
}

bool
read_aggregate_query(AggregateQuery *query, PlannerInfo *root, UpperRelationKind kind)
{
	const Query *parse = root->parse;
	bool only_extremes = true;
	ListCell *cell;

	if (kind == UPPERREL_DISTINCT)
	{
		*query = (AggregateQuery){parse->distinctClause, true, .is_our_job = true};
		return true;
	}
	*query = (AggregateQuery){effective_group_clause(root), parse->groupClause != NIL,
							  find_aggregate_calls(root->processed_tlist, parse->havingQual),
							  (List *) parse->havingQual};
	foreach(cell, query->aggrefs)
	{
		const Aggref *call = lfirst(cell);
		bool greatest;

		if (!IsA(call, Aggref))
			return false;
		query->is_our_job |=
			is_best_aggregate(call->aggfnoid, &greatest) || used_prefix(root, call) > 0;
		only_extremes = only_extremes && OidIsValid(aggregate_sort_operator(call));
	}
	query->is_our_job |= query->has_groups && (only_extremes || groups_are_ranked(root));
	return query->has_groups || query->aggrefs != NIL;
}

/* Lets an end whose order starts another's serve for both. */
static void
add_end(Pruning *pruning, List *keys, Expr *filter)
{
	ListCell *cell;

	foreach(cell, pruning->ends)
	{
		GroupEnd *end = lfirst(cell);

		if (!equal(end->filter, filter))
			continue;
		if (keys_start_with(keys, end->order_keys))
			end->order_keys = keys;
		if (keys_start_with(end->order_keys, keys))
			return;
	}
	pruning->ends = lappend(pruning->ends, make_group_end(keys, NIL, filter));
}

/*
 * Adds a call's demand, with its number of rows unless that is 1.  Returns why it has none, or
 * NULL.
 */
static const char *
add_demand(Pruning *pruning, PlannerInfo *root, const Aggref *call, List **limits)
{
	int64 prefix = used_prefix(root, call);
	Oid sortop = aggregate_sort_operator(call);
	List *keys = NIL;
	bool greatest;

	if (is_volatile(root, (Node *) list_make2(call->args, call->aggfilter)) ||
		contain_subplans((Node *) list_make2(call->args, call->aggfilter)))
		return "an aggregate has a volatile argument, or a subquery";
	if (OidIsValid(sortop))
		keys = list_make1(make_key(linitial_node(TargetEntry, call->args)->expr, sortop,
								   call->inputcollid, false));
	else if (call->aggdistinct != NIL || prefix > 0)
		read_own_keys(call, &keys);
	else if (call->aggorder != NIL || !is_best_aggregate(call->aggfnoid, &greatest))
		return "an aggregate needs the rows that would be dropped";
	else if (!read_best_keys(call, greatest, &keys))
		keys = list_make1(NULL);
	else if (list_length(call->args) > BEST_ARG_N)
		*limits =
			list_append_unique(*limits, list_nth_node(TargetEntry, call->args, BEST_ARG_N)->expr);

	if (list_member_ptr(keys, NULL))
		return "a key has no default order, or is a composite value not written as ROW(...)";
	if (call->aggfilter != NULL && can_fail((Node *) key_exprs(keys)))
		return "a key could raise an error for a row that FILTER rejects";
	if (prefix > 1)
		*limits = lappend(*limits, constant_bound(RANKING_ROW_NUMBER, prefix).expr);
	if (call->aggdistinct != NIL && !OidIsValid(sortop))
	{
		pruning->group_keys = list_concat(pruning->group_keys, keys);
		keys = NIL;
	}
	add_end(pruning, keys, call->aggfilter);
	return NULL;
}

static bool
has_best_aggregate(const AggregateQuery *query)
{
	bool greatest;
	ListCell *cell;

	foreach(cell, query->aggrefs)
		if (is_best_aggregate(lfirst_node(Aggref, cell)->aggfnoid, &greatest))
			return true;
	return false;
}

static const char *
find_pruning(AggregateQuery *query, PlannerInfo *root)
{
	Pruning *pruning = &query->pruning;
	List *limits = NIL;
	ListCell *cell;

	/* Our own aggregates promise no particular one of such keys. */
	foreach(cell, key_exprs(query->keys))
		if (!equal_means_identical(lfirst(cell)) && !has_best_aggregate(query))
			return "a group's key could be shown as another row spells it";
	pruning->group_keys = list_copy(query->keys);
	foreach(cell, query->aggrefs)
	{
		const char *obstacle = add_demand(pruning, root, lfirst(cell), &limits);

		if (obstacle != NULL)
			return obstacle;
	}
	if (pruning->ends == NIL)
		add_end(pruning, NIL, NULL);
	pruning->bound = bound_of_limits(limits);
	if (pruning->bound.expr == NULL)
		return "n is not the same for all rows, or is no limit";
	if (list_length(pruning->ends) > (limits == NIL ? MAX_SKIP_ENDS : 1))
		return "the aggregates differ too much in their keys and filters";
	return NULL;
}

/* Calls of max_by() with the same key must choose the same row, so all have a kernel or none. */
static bool
describe_calls(AggregateQuery *query, PlannerInfo *root, bool best_has_kernel)
{
	ListCell *cell;

	query->calls = NIL;
	query->can_merge = true;
	query->calls_can_fail = false;
	foreach(cell, query->aggrefs)
	{
		Aggref *call = lfirst(cell);
		CallSpec *spec = describe_aggregate(call, best_has_kernel, used_prefix(root, call));

		if (spec == NULL)
			return false;
		query->calls = lappend(query->calls, spec);
		query->calls_can_fail |= spec->may_raise;
		query->sees_order |= aggregate_sees_order(call);
		query->settles_ties |= spec->nkeys > 0 && !spec->is_distinct;
		query->can_merge &=
			!call_sorts_rows(spec) && (spec->kernel != KERNEL_GENERIC || aggregate_can_merge(call));
	}
	query->can_merge &= !query->sees_order;
	return true;
}

bool
read_aggregate_details(AggregateQuery *query, PlannerInfo *root)
{
	const char *obstacle;

	query->keys = append_clause_keys(root, NIL, query->clauses);
	if (list_member_ptr(query->keys, NULL))
		return false;
	query->is_computable =
		(describe_calls(query, root, true) || describe_calls(query, root, false)) &&
		!contain_subplans((Node *) query->aggrefs) &&
		!contain_volatile_functions((Node *) query->aggrefs);
	query->calls_can_fail |= !query->is_computable;
	obstacle = find_pruning(query, root);
	if (obstacle != NULL)
	{
		report_decision("no GroupLimit or GroupSkip: %s", obstacle);
		query->pruning = (Pruning){0};
	}
	return true;
}
