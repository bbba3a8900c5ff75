/*
 * key_order.h
 *		The order in which max_by() and min_by() prefer keys.
 *
 * A key is compared by its type's default B-tree order.  The exception is a composite key whose
 * type has no operator class of its own.  PostgreSQL would count its null fields as greatest, so
 * that they won in max_by().  We compare it field by field instead, and a null field always loses.
 *
 * Comparing takes two steps.  key_order_word() condenses a key into an integer, which settles most
 * comparisons, and key_order_break_tie() settles those between keys that have the same word.
 */
#ifndef TOPN_KEY_ORDER_H
#define TOPN_KEY_ORDER_H

#include "values/key.h"

/*
 * The sort operator that puts the best value of a type first: the ">" of its default B-tree class
 * for max_by(), which wants the greatest, and the "<" for min_by().  InvalidOid if the type has no
 * such class, or the class lacks that operator or its comparison function.
 */
extern Oid best_first_operator(Oid type, bool greatest);

/*
 * Is a key of this type compared field by field?  If so, best_first_operator() applies to the type
 * of each field, under the field's own collation and with NULLS LAST.  A field that is composite
 * itself is not taken apart further.
 */
extern bool compares_by_fields(Oid type);

typedef struct RowOrder RowOrder;

typedef struct KeyOrder
{
	RowOrder *row; /* NULL unless the key is compared field by field */
	Key scalar;	   /* used otherwise */
} KeyOrder;

/* Raises an error if the type has no order.  Allocates in the current memory context. */
extern void key_order_init(KeyOrder *order, Oid type, Oid collation, bool greatest);

extern uint64 row_order_word(RowOrder *order, Datum key);

/* Orders two keys that have the same word; negative if a is better. */
extern int key_order_break_tie(KeyOrder *order, uint64 word, Datum a, Datum b);

/* A key with a smaller word is better.  The key is not null. */
static inline uint64
key_order_word(KeyOrder *order, Datum key)
{
	return order->row ? row_order_word(order->row, key) : key_word(&order->scalar, key, false);
}

#endif /* TOPN_KEY_ORDER_H */
