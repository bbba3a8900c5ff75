/*
 * key_order.h
 *		The order in which max_by() and min_by() prefer keys.
 *
 * A composite key is compared field by field, and a null field always loses.  Any other key is
 * compared by its type's default B-tree order.
 */
#ifndef TOPN_KEY_ORDER_H
#define TOPN_KEY_ORDER_H

#include "values/key.h"

typedef struct RowOrder RowOrder;

typedef struct KeyOrder
{
	RowOrder *row; /* NULL unless the key is composite */
	Key scalar;
} KeyOrder;

/* What the order stores will live in the current memory context. */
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
