/*
 * column_store.c
 *		Grows and fills a column store.
 */
#include "postgres.h"

#include "values/column_store.h"

#define MIN_CAPACITY ((Size) 16)

void
store_init(ColumnStore *store, const RowShape *shape)
{
	*store = (ColumnStore){.shape = shape, .columns = palloc0(shape->count * sizeof(Column))};
	arena_init(&store->arena);
}

void
store_clear(ColumnStore *store)
{
	store->count = 0;
	arena_reset(&store->arena);
}

void
store_release(ColumnStore *store)
{
	if (store->capacity > 0)
		for (int c = 0; c < store->shape->count; c++)
		{
			pfree(store->columns[c].values);
			pfree(store->columns[c].isnull);
			store->columns[c] = (Column){0};
		}
	store->count = store->capacity = 0;
	arena_release(&store->arena);
}

static void *
resize(void *array, Size size, MemoryContext context)
{
	return array != NULL ? repalloc_huge(array, size) : MemoryContextAllocHuge(context, size);
}

void
store_grow(ColumnStore *store, Size capacity)
{
	capacity = Max(Max(capacity, 2 * store->capacity), MIN_CAPACITY);
	for (int c = 0; c < store->shape->count; c++)
	{
		Column *column = &store->columns[c];

		column->values = resize(column->values, capacity * sizeof(Datum), store->arena.context);
		column->isnull = resize(column->isnull, capacity * sizeof(bool), store->arena.context);
	}
	store->capacity = capacity;
}

/* Short values take a loop that keeps the arena's state in registers. */
static void
copy_varlenas(Arena *arena, const Datum *from, const bool *isnull, int count, Datum *to)
{
	for (int i = 0; i < count; i++)
	{
		char *next = arena->free;
		const char *const end = arena->end;

		for (; i < count && !isnull[i] && end - next >= VARATT_SHORT_MAX; i++)
		{
			const char *value = DatumGetPointer(from[i]);
			Size size = VARSIZE_SHORT(value);

			if (!VARATT_IS_SHORT(value) || VARATT_IS_EXTERNAL(value))
				break;
			to[i] = PointerGetDatum(copy_value_bytes(next, value, size));
			next += size;
		}
		arena->free = next;
		if (i < count)
			to[i] = isnull[i] ? 0 : arena_copy(arena, -1, from[i]);
	}
}

void
store_append(ColumnStore *store, const Column *columns, Size first, int count)
{
	Assert(count > 0);
	store_reserve(store, count);
	for (int c = 0; c < store->shape->count; c++)
	{
		const ColumnType type = store->shape->types[c];
		const Datum *from = columns[c].values + first;
		const bool *isnull = columns[c].isnull + first;
		Datum *to = store->columns[c].values + store->count;

		memcpy(store->columns[c].isnull + store->count, isnull, count);
		if (type.typbyval)
			memcpy(to, from, count * sizeof(Datum));
		else if (type.typlen == -1)
			copy_varlenas(&store->arena, from, isnull, count, to);
		else
			for (int i = 0; i < count; i++)
				to[i] = isnull[i] ? 0 : arena_copy(&store->arena, type.typlen, from[i]);
	}
	store->count += count;
}
