/*
 * key_order.c
 *		The order in which max_by() and min_by() prefer keys.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "functions/key_order.h"

typedef struct RowField
{
	Oid type;
	Oid collation;
	AttrNumber attnum; /* in RowOrder.layout */
	Key key;
} RowField;

/*
 * The fields of a record are known only from its values, so the first key sets them.  Later keys
 * may be of another row type, as under UNION ALL, provided that their fields are alike.
 */
struct RowOrder
{
	bool greatest;
	MemoryContext context;
	TupleDesc layout; /* of the latest key; NULL before the first */
	int nfields;
	RowField *fields;
};

Oid
best_first_operator(Oid type, bool greatest)
{
	TypeCacheEntry *entry = lookup_type_cache(
		getBaseType(type), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR | TYPECACHE_CMP_PROC);

	if (!OidIsValid(entry->cmp_proc))
		return InvalidOid;
	return greatest ? entry->gt_opr : entry->lt_opr;
}

bool
compares_by_fields(Oid type)
{
	/* A composite type without a class of its own falls back on that of "record". */
	return type_is_rowtype(type) &&
		   lookup_type_cache(getBaseType(type), TYPECACHE_BTREE_OPFAMILY)->btree_opintype ==
			   RECORDOID;
}

/* Sets up the order of a whole key, or of one field. */
static void
init_key(Key *key, Oid type, Oid collation, bool greatest)
{
	Oid sortop = best_first_operator(type, greatest);

	if (!OidIsValid(sortop))
		ereport(
			ERROR,
			(errcode(ERRCODE_UNDEFINED_FUNCTION),
			 errmsg("could not identify an ordering operator for type %s", format_type_be(type)),
			 errhint("Use a key that ORDER BY ... %s accepts.", greatest ? "DESC" : "ASC")));

	/* The call may have a collation only because its value is text. */
	if (!type_is_collatable(type))
		collation = InvalidOid;
	else if (!OidIsValid(collation))
		ereport(ERROR, (errcode(ERRCODE_INDETERMINATE_COLLATION),
						errmsg("could not determine which collation to use for the key"),
						errhint("Apply the COLLATE clause to the key.")));

	key_init_order(key, sortop, collation, false);
}

void
key_order_init(KeyOrder *order, Oid type, Oid collation, bool greatest)
{
	*order = (KeyOrder){0};
	if (compares_by_fields(type))
	{
		order->row = palloc(sizeof(RowOrder));
		*order->row = (RowOrder){.greatest = greatest, .context = CurrentMemoryContext};
	}
	else
		init_key(&order->scalar, type, collation, greatest);
}

/* Takes the fields, and their orders, from the layout of the first key. */
static void
init_fields(RowOrder *order, TupleDesc layout)
{
	Assert(order->nfields == 0);
	order->fields = palloc0(layout->natts * sizeof(RowField));
	for (int i = 0; i < layout->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(layout, i);
		RowField *field;

		if (attribute->attisdropped)
			continue;
		field = &order->fields[order->nfields++];
		field->type = attribute->atttypid;
		field->collation = attribute->attcollation;
		init_key(&field->key, field->type, field->collation, order->greatest);
	}
}

/* Finds each field in a layout.  Returns false if the layout has other fields than ours. */
static bool
locate_fields(RowOrder *order, TupleDesc layout)
{
	int found = 0;

	for (int i = 0; i < layout->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(layout, i);
		RowField *field = &order->fields[found];

		if (attribute->attisdropped)
			continue;
		if (found == order->nfields || field->type != attribute->atttypid ||
			field->collation != attribute->attcollation)
			return false;
		field->attnum = attribute->attnum;
		found++;
	}
	return found == order->nfields;
}

/*
 * Switches to the row type of a key.  Row types with the same fields can still differ in where
 * their dropped columns are, so each field's position is looked up again.
 */
static pg_noinline void
adopt_layout(RowOrder *order, HeapTupleHeader row)
{
	MemoryContext caller = MemoryContextSwitchTo(order->context);
	TupleDesc layout =
		lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));

	if (order->layout == NULL)
		init_fields(order, layout);
	else
		FreeTupleDesc(order->layout);
	order->layout = layout;
	MemoryContextSwitchTo(caller);

	if (!locate_fields(order, layout))
		ereport(ERROR,
				(errcode(ERRCODE_DATATYPE_MISMATCH),
				 errmsg("cannot compare keys whose fields differ in number, type or collation"),
				 errhint("Cast the keys to one composite type.")));
}

/* Makes the order fit a key, and returns the key as a tuple. */
static inline HeapTupleData
open_row(RowOrder *order, Datum key)
{
	HeapTupleHeader row = DatumGetHeapTupleHeader(key);

	if (unlikely(order->layout == NULL ||
				 order->layout->tdtypeid != HeapTupleHeaderGetTypeId(row) ||
				 order->layout->tdtypmod != HeapTupleHeaderGetTypMod(row)))
		adopt_layout(order, row);
	return (HeapTupleData){.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};
}

/* A field of a key.  ROW() has no fields, and reads as if its first were null. */
static inline NullableDatum
get_field(RowOrder *order, Datum key, int index)
{
	HeapTupleData tuple = open_row(order, key);
	NullableDatum field = {.isnull = true};

	if (index < order->nfields)
		field.value =
			heap_getattr(&tuple, order->fields[index].attnum, order->layout, &field.isnull);
	return field;
}

/* The word of a composite key is that of its first field. */
uint64
row_order_word(RowOrder *order, Datum key)
{
	NullableDatum first = get_field(order, key, 0);

	return order->nfields > 0 ? key_word(&order->fields[0].key, first.value, first.isnull) : 0;
}

/*
 * Orders two composite keys that share a word.  If that word is exact, their first fields are known
 * to be equal, and the comparison starts at the second.
 */
static int
compare_rows(RowOrder *order, uint64 word, Datum a, Datum b)
{
	int result = 0;
	int index = order->nfields > 0 && key_word_is_exact(&order->fields[0].key, word) ? 1 : 0;

	for (; result == 0 && index < order->nfields; index++)
	{
		NullableDatum left = get_field(order, a, index);
		NullableDatum right = get_field(order, b, index);

		result = key_compare(&order->fields[index].key, left.value, left.isnull, right.value,
							 right.isnull);
	}
	return result;
}

int
key_order_break_tie(KeyOrder *order, uint64 word, Datum a, Datum b)
{
	Assert(key_order_word(order, a) == word && key_order_word(order, b) == word);

	if (order->row)
		return compare_rows(order->row, word, a, b);
	if (key_word_is_exact(&order->scalar, word))
		return 0;
	return key_compare(&order->scalar, a, false, b, false);
}
