/*
 * keys.c
 *		Decides every property of a key while planning.
 *
 * The executor must not learn a key's collation or type from its input plan: a branch of a UNION
 * ALL, or an inlined function, can give a column there another collation than the query does.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "query/keys.h"

/*
 * Does a type's hash function agree with its equality?  That of name ignores the collation.  For a
 * composite type it depends on the fields, which can change after a view has been defined.
 */
static bool
hash_is_reliable(Oid type, Oid collation)
{
	type = getBaseType(type);
	if (type == RECORDOID || type == RECORDARRAYOID || get_typtype(type) == TYPTYPE_COMPOSITE)
		return false;
	if (type_is_array(type))
		return hash_is_reliable(get_element_type(type), collation);
	if (type_is_multirange(type))
		return hash_is_reliable(get_multirange_range(type), collation);
	if (type_is_range(type))
		return OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc) &&
			   hash_is_reliable(get_range_subtype(type), get_range_collation(type));
	return !OidIsValid(collation) || get_collation_isdeterministic(collation) || type == TEXTOID ||
		   type == VARCHAROID || type == BPCHAROID;
}

PlanKey *
make_key(Expr *expr, Oid sortop, Oid collation, bool nulls_first)
{
	Oid eqop = OidIsValid(sortop) ? get_equality_op_for_ordering_op(sortop, NULL) : InvalidOid;
	PlanKey *key;

	/* With no collation, the server raises an error only if it comes to compare two strings. */
	if (!OidIsValid(eqop) ||
		(!OidIsValid(collation) && type_is_collatable(exprType((Node *) expr))))
		return NULL;
	key = palloc0(sizeof(PlanKey));
	key->expr = expr;
	key->spec.sortop = sortop;
	key->spec.eqop = eqop;
	key->spec.collation = collation;
	key->spec.nulls_first = nulls_first;
	key->spec.hashable = op_hashjoinable(eqop, exprType((Node *) expr)) &&
						 hash_is_reliable(exprType((Node *) expr), collation);
	return key;
}

PlanKey *
make_image_key(Expr *expr)
{
	PlanKey *key = palloc0(sizeof(PlanKey));

	key->expr = expr;
	return key;
}

static bool
is_redundant(const List *keys, const PathKey *pathkey)
{
	ListCell *cell;

	foreach(cell, keys)
		if (lfirst(cell) != NULL &&
			((PlanKey *) lfirst(cell))->pathkey->pk_eclass == pathkey->pk_eclass)
			return true;
	return false;
}

List *
append_clause_keys(PlannerInfo *root, List *keys, const List *clauses)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *expr = get_sortgroupclause_expr(clause, root->processed_tlist);
		PlanKey *key =
			make_key((Expr *) expr, clause->sortop, exprCollation(expr), clause->nulls_first);

		if (key != NULL)
		{
			List *pathkeys =
				make_pathkeys_for_sortclauses(root, list_make1(clause), root->processed_tlist);

			if (pathkeys == NIL || is_redundant(keys, linitial(pathkeys)))
				continue;
			key->pathkey = linitial(pathkeys);
		}
		keys = lappend(keys, key);
	}
	return keys;
}

PlanKey *
reverse_key(PlannerInfo *root, const PlanKey *key)
{
	Oid sortop = OidIsValid(key->spec.sortop) ? get_commutator(key->spec.sortop) : InvalidOid;
	PlanKey *reversed = make_key(key->expr, sortop, key->spec.collation, !key->spec.nulls_first);

	if (reversed != NULL && key->pathkey != NULL)
		reversed->pathkey = reverse_pathkey(root, key->pathkey);
	return reversed;
}

bool
keys_are_equal(const PlanKey *a, const PlanKey *b)
{
	return a->spec.sortop == b->spec.sortop && a->spec.collation == b->spec.collation &&
		   a->spec.nulls_first == b->spec.nulls_first && equal(a->expr, b->expr);
}

bool
keys_start_with(const List *keys, const List *prefix)
{
	ListCell *key;
	ListCell *wanted;

	forboth(key, keys, wanted, prefix)
		if (!keys_are_equal(lfirst(key), lfirst(wanted)))
			return false;
	return list_length(prefix) <= list_length(keys);
}

bool
keys_include(const List *keys, const void *expr)
{
	ListCell *cell;

	foreach(cell, keys)
		if (equal(((PlanKey *) lfirst(cell))->expr, expr))
			return true;
	return false;
}

List *
key_range(const List *keys, int first, int end)
{
	return list_truncate(list_copy_tail(keys, first), end - first);
}

List *
key_exprs(const List *keys)
{
	List *exprs = NIL;
	ListCell *cell;

	foreach(cell, keys)
		exprs = lappend(exprs, ((PlanKey *) lfirst(cell))->expr);
	return exprs;
}

List *
key_pathkeys(const List *keys)
{
	List *pathkeys = NIL;

	for (int k = 0; k < list_length(keys) && ((PlanKey *) list_nth(keys, k))->pathkey != NULL; k++)
		pathkeys = lappend(pathkeys, ((PlanKey *) list_nth(keys, k))->pathkey);
	return pathkeys;
}

bool
same_equality(Oid a, Oid b)
{
	return a == b || (OidIsValid(a) && OidIsValid(b) && get_collation_isdeterministic(a) &&
					  get_collation_isdeterministic(b));
}
