/*
 * arrangement.c
 *		Lets a node build on the order or the grouping of its input.
 *
 * Take a GroupSort that hashes by user_id, orders by ts, and computes a session id s.  It claims no
 * pathkeys.  But above it, a window by (user_id, s) ordered by ts needs no sort at all: users are
 * together, s never falls, and ts is in order.  A window by user_id ordered by price needs only to
 * sort each user's rows.  Neither has to exchange rows among workers.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/typcache.h"

#include "planner/arrangement.h"
#include "query/keys.h"

/* The outer query's name for an expression of a subquery, or NULL. */
static Expr *
name_outside(const RelOptInfo *rel, const Expr *expr)
{
	ListCell *cell;

	foreach(cell, rel->subroot->processed_tlist)
		if (!lfirst_node(TargetEntry, cell)->resjunk &&
			equal(lfirst_node(TargetEntry, cell)->expr, expr))
			return (Expr *) makeVarFromTargetEntry((int) rel->relid, lfirst(cell));
	return NULL;
}

/* Stops at the first key that the subquery does not output. */
static List *
keys_outside(const RelOptInfo *rel, const List *keys)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		PlanKey *key = palloc(sizeof(PlanKey));

		*key = (PlanKey){((PlanKey *) lfirst(cell))->spec,
						 name_outside(rel, ((PlanKey *) lfirst(cell))->expr)};
		if (key->expr == NULL)
			break;
		result = lappend(result, key);
	}
	return result;
}

Arrangement
arrangement_of(const Path *path)
{
	Arrangement inner;
	Arrangement outer;
	ListCell *cell;

	if (as_node_path(path) != NULL)
		return as_node_path(path)->arrangement;
	if (IsA(path, ProjectionPath) || IsA(path, WindowAggPath))
		return arrangement_of(path_input(path));
	if (!IsA(path, SubqueryScanPath))
		return (Arrangement){0};

	inner = arrangement_of(((const SubqueryScanPath *) path)->subpath);
	outer = (Arrangement){keys_outside(path->parent, inner.groups),
						  keys_outside(path->parent, inner.order)};
	foreach(cell, inner.rising)
		outer.rising = lappend(outer.rising, name_outside(path->parent, lfirst(cell)));
	return list_length(outer.groups) == list_length(inner.groups) ? outer : (Arrangement){0};
}

/* The matching of a node's keys with what is known of its input, one key at a time. */
typedef struct Matching
{
	Presorting result;
	List *groups; /* the group keys that are left */
	List *order;  /* and the order keys */
} Matching;

static Matching
start_matching(const UpperStage *stage, List *keys, int ngroup)
{
	Matching matching = {.order = list_copy_tail(keys, ngroup)};

	for (int k = 0; k < ngroup; k++)
		if (keys_include(stage->fixed_keys, ((PlanKey *) list_nth(keys, k))->expr))
			matching.result.keys = lappend(matching.result.keys, list_nth(keys, k));
		else
			matching.groups = lappend(matching.groups, list_nth(keys, k));
	return matching;
}

/*
 * The keys that may come next.  Group keys may come in any order, unless the groups' order counts.
 */
static List *
next_keys(const Matching *matching, bool in_order)
{
	if (matching->groups != NIL && !in_order)
		return list_copy(matching->groups);
	return key_range(matching->groups != NIL ? matching->groups : matching->order, 0, 1);
}

static void
take_key(Matching *matching, PlanKey *key)
{
	matching->result.keys = lappend(matching->result.keys, key);
	matching->groups = list_delete_ptr(matching->groups, key);
	matching->order = list_delete_ptr(matching->order, key);
}

static Presorting
finish_matching(Matching *matching)
{
	matching->result.count = list_length(matching->result.keys);
	matching->result.keys =
		list_concat(list_concat(matching->result.keys, matching->groups), matching->order);
	return matching->result;
}

/* Returns false if the pathkey is not that of a key that may come next. */
static bool
match_pathkey(const UpperStage *stage, Matching *matching, PathKey *pathkey, bool in_order)
{
	ListCell *cell;

	foreach(cell, stage->fixed_keys)
		if (((PlanKey *) lfirst(cell))->pathkey->pk_eclass == pathkey->pk_eclass)
			return true;
	foreach(cell, next_keys(matching, in_order))
	{
		PlanKey *key = lfirst(cell);

		if (key->pathkey == pathkey ||
			(matching->groups != NIL && !in_order && key->pathkey != NULL &&
			 key->pathkey->pk_eclass == pathkey->pk_eclass))
		{
			take_key(matching, key);
			matching->result.pathkeys = lappend(matching->result.pathkeys, pathkey);
			return true;
		}
	}
	return false;
}

/* With only_groups, the known key says nothing about order. */
static bool
match_key(Matching *matching, const PlanKey *known, bool only_groups)
{
	ListCell *cell;

	foreach(cell, next_keys(matching, false))
	{
		PlanKey *key = lfirst(cell);

		if (matching->groups != NIL
				? equal(key->expr, known->expr) && key->spec.eqop == known->spec.eqop &&
					  same_equality(key->spec.collation, known->spec.collation)
				: !only_groups && keys_are_equal(key, known))
		{
			take_key(matching, key);
			return true;
		}
	}
	return false;
}

static bool
match_rising(Matching *matching, const List *rising)
{
	ListCell *cell;

	foreach(cell, next_keys(matching, false))
	{
		PlanKey *key = lfirst(cell);

		if (list_member(rising, key->expr) && !key->spec.nulls_first &&
			key->spec.sortop ==
				lookup_type_cache(exprType((Node *) key->expr), TYPECACHE_LT_OPR)->lt_opr)
		{
			take_key(matching, key);
			return true;
		}
	}
	return false;
}

static Presorting
match_arrangement(Matching matching, Arrangement arrangement)
{
	ListCell *cell;

	foreach(cell, arrangement.groups)
		if (!match_key(&matching, lfirst(cell), true))
			return (Presorting){0};
	matching.result.ngrouped = list_length(matching.result.keys);
	while (match_rising(&matching, arrangement.rising))
		;
	foreach(cell, arrangement.order)
		if (!match_key(&matching, lfirst(cell), false))
			break;
	return finish_matching(&matching);
}

/* A partial path that is merely sorted has each group in several processes. */
Presorting
find_presorting(const UpperStage *stage, const Path *path, List *keys, int ngroup, bool in_order)
{
	Matching matching = start_matching(stage, keys, ngroup);
	Arrangement arrangement = in_order ? (Arrangement){0} : arrangement_of(path);
	Presorting sorted;
	Presorting arranged = {0};
	ListCell *cell;

	foreach(cell, path_is_partial(path) ? NIL : path->pathkeys)
		if (!match_pathkey(stage, &matching, lfirst(cell), in_order))
			break;
	sorted = finish_matching(&matching);
	if (arrangement.groups != NIL)
		arranged = match_arrangement(start_matching(stage, keys, ngroup), arrangement);
	return arranged.count > sorted.count ? arranged : sorted;
}

void
choose_method(NodeSpec *spec, const Presorting *presorting, int ngroup, List *tie_keys,
			  bool in_order)
{
	spec->keys = list_concat_copy(presorting->keys, tie_keys);
	spec->ngroup = ngroup;
	spec->npeer = list_length(presorting->keys);
	spec->npresorted = presorting->count;
	if (presorting->count == list_length(spec->keys))
		spec->method = ARRANGE_NOTHING;
	else if (presorting->count > 0)
		spec->method = ARRANGE_RUNS;
	else
		spec->method = in_order || ngroup == 0 ? ARRANGE_SORTED : ARRANGE_HASHED;
	spec->groups_in_order = spec->method != ARRANGE_HASHED;
}

void
describe_output(NodePath *path, const Presorting *presorting)
{
	const NodeSpec *spec = &path->spec;
	const Path *input = linitial(path->custom.custom_paths);
	const int nkept = spec->kind == NODE_GROUP_AGG ? spec->ngroup : spec->npeer;
	const int ngrouped = presorting->ngrouped > 0 ? presorting->ngrouped : spec->ngroup;

	if (spec->method != ARRANGE_HASHED && presorting->ngrouped == 0)
		path->custom.path.pathkeys = list_concat_copy(
			presorting->pathkeys, key_pathkeys(key_range(spec->keys, spec->npresorted, nkept)));
	if (spec->method == ARRANGE_NOTHING && spec->kind == NODE_GROUP_SORT && !path_is_partial(input))
		path->custom.path.pathkeys = input->pathkeys;

	/* A key that was matched in either direction says nothing about order. */
	path->arrangement.groups = key_range(spec->keys, 0, ngrouped);
	if (ngrouped == spec->ngroup || spec->npresorted == ngrouped)
		path->arrangement.order = key_range(spec->keys, ngrouped, nkept);
}
