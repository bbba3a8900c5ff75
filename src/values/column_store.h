/*
 * column_store.h
 *		Holds copies of any number of rows, column by column.
 */
#ifndef TOPN_COLUMN_STORE_H
#define TOPN_COLUMN_STORE_H

#include "executor/tuptable.h"

#include "values/arena.h"

/* What a value takes in its column, apart from the bytes of a by-reference value. */
#define BYTES_PER_VALUE (sizeof(Datum) + sizeof(bool))

typedef struct ColumnStore
{
	const RowShape *shape;
	Size count;
	Size capacity;
	Column *columns;
	Arena arena; /* the by-reference values */
} ColumnStore;

/* The store will allocate in the current memory context. */
extern void store_init(ColumnStore *store, const RowShape *shape);

/* Forgets the rows, and keeps the memory for new ones. */
extern void store_clear(ColumnStore *store);

/* Forgets the rows, and frees the memory. */
extern void store_release(ColumnStore *store);

extern void store_grow(ColumnStore *store, Size capacity);

/* Copies count rows of some columns, from first on. */
extern void store_append(ColumnStore *store, const Column *columns, Size first, int count);

/* Makes sure that the columns have room for more rows.  They may move. */
static inline void
store_reserve(ColumnStore *store, Size more)
{
	if (unlikely(store->count + more > store->capacity))
		store_grow(store, store->count + more);
}

static inline Size
store_bytes(const ColumnStore *store)
{
	return store->count * store->shape->count * BYTES_PER_VALUE + arena_used(&store->arena);
}

/* Sets one value of the row after the last, for which there must be room. */
static inline void
store_put(ColumnStore *store, int column, NullableDatum value)
{
	Assert(store->count < store->capacity);
	column_set(store->columns[column], store->count,
			   arena_keep(&store->arena, store->shape->types[column], value));
}

/* Has the store as many rows or bytes as a batch should? */
static inline bool
store_fills_batch(const ColumnStore *store)
{
	return store->count >= BATCH_ROWS || arena_used(&store->arena) >= BATCH_BYTES;
}

#endif /* TOPN_COLUMN_STORE_H */
