/*
 * columns.c
 *		Looks up facts about values in the catalogs.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "query/columns.h"

bool
equal_means_identical(const void *expr)
{
	int32 typmod = exprTypmod(expr);
	Oid base = getBaseTypeAndTypmod(exprType(expr), &typmod);
	const TypeCacheEntry *type = lookup_type_cache(base, TYPECACHE_BTREE_OPFAMILY);
	Oid test = get_opfamily_proc(type->btree_opf, type->btree_opintype, type->btree_opintype,
								 BTEQUALIMAGE_PROC);

	/* A declared scale or length pads all values alike. */
	if (base == NUMERICOID || (base == BPCHAROID && typmod < 0))
		return typmod >= 0;
	return OidIsValid(test) &&
		   DatumGetBool(OidFunctionCall1Coll(test, exprCollation(expr),
											 ObjectIdGetDatum(type->btree_opintype)));
}

/*
 * Partitions keep their parent's constraints, and other children need not.  ONLY
 * proves nothing, since TimescaleDB clears "inh" to add the children by itself.
 */
bool
constraints_cover_all_rows(Relation table)
{
	return !table->rd_rel->relhassubclass || table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
}

bool
is_never_null(const RangeTblEntry *table, const Var *column)
{
	Relation relation = table_open(table->relid, NoLock);
	bool result = column->varattno < 0 ||
				  (column->varattno > 0 && constraints_cover_all_rows(relation) &&
				   has_valid_not_null(RelationGetDescr(relation), column->varattno - 1));

	table_close(relation, NoLock);
	return result;
}
