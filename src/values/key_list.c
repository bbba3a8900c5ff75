/*
 * key_list.c
 *		Sets up lists of keys, and applies them to batches.
 */
#include "postgres.h"

#include "values/key_list.h"

static void
init_key(Key *key, const KeySpec *spec, ColumnType type, GroupWords words)
{
	if (!OidIsValid(spec->sortop))
		key_init_image_order(key, type.typlen, type.typbyval);
	else if (words == GROUP_WORDS_IMAGE)
		key_init_image(key, type.typlen, type.typbyval);
	else if (words == GROUP_WORDS_EQUAL)
		key_init_equality(key, spec->sortop, spec->hashable ? spec->eqop : InvalidOid,
						  spec->collation);
	else
		key_init_order(key, spec->sortop, spec->collation, spec->nulls_first);
}

KeyList *
key_list_create(const KeyListSpec *spec, const RowShape *shape, GroupWords words)
{
	KeyList *list = palloc(sizeof(KeyList));

	Assert(spec->ngroup <= spec->npeer && spec->npeer <= spec->count);
	*list =
		(KeyList){spec->ngroup, spec->npeer, spec->count, palloc(spec->count * sizeof(KeyColumn))};
	for (int k = 0; k < spec->count; k++)
	{
		int column = spec->keys[k].column;

		Assert(column >= 0 && column < shape->count);
		list->keys[k].column = column;
		init_key(&list->keys[k].key, &spec->keys[k], shape->types[column],
				 k < spec->ngroup ? words : GROUP_WORDS_ORDERED);
	}
	return list;
}

/* Puts each row's keys side by side, or marks its word as hashed.  Returns false if any is. */
static bool
pack_small_integers(const KeyList *keys, const Batch *batch, uint64 *words)
{
	const int bits = 63 / keys->ngroup;
	const int count = batch->count;
	uint64 all = 0;

	memset(words, 0, count * sizeof(uint64));
	for (int k = 0; k < keys->ngroup; k++)
	{
		const Column column = batch->columns[keys->keys[k].column];
		const uint64 mask = keys->keys[k].key.value_mask;

		for (int i = 0; i < count; i++)
		{
			uint64 value = column.values[i] & mask;

			words[i] |= value << k * bits |
						((value >> bits != 0) | column.isnull[i]) * GROUP_WORD_IS_HASHED;
			all |= words[i];
		}
	}
	return (all & GROUP_WORD_IS_HASHED) == 0;
}

static void
combine_words(const KeyList *keys, const Batch *batch, uint64 *words)
{
	const int count = batch->count;
	uint64 hashes[BATCH_ROWS];
	uint64 more[BATCH_ROWS];
	bool are_integers = true;

	for (int k = 0; k < keys->ngroup; k++)
		are_integers &= keys->keys[k].key.kind == KEY_INTEGER;
	if (are_integers && pack_small_integers(keys, batch, words))
		return;
	key_column_words(&keys->keys[0], batch, hashes);
	for (int k = 1; k < keys->ngroup; k++)
	{
		key_column_words(&keys->keys[k], batch, more);
		for (int i = 0; i < count; i++)
			hashes[i] = key_mix(hashes[i]) ^ more[i];
	}
	for (int i = 0; i < count; i++)
		if (!are_integers || (words[i] & GROUP_WORD_IS_HASHED))
			words[i] = hashes[i] | GROUP_WORD_IS_HASHED;
}

void
key_list_group_words(const KeyList *keys, const Batch *batch, uint64 *words)
{
	if (keys->ngroup == 0)
		memset(words, 0, batch->count * sizeof(uint64));
	else if (keys->ngroup == 1)
		key_column_words(&keys->keys[0], batch, words);
	else
		combine_words(keys, batch, words);
}

void
change_finder_init(ChangeFinder *finder, const KeyList *keys, int nkeys, const RowShape *shape)
{
	Assert(nkeys <= keys->count);
	finder->keys = keys;
	finder->nkeys = nkeys;
	finder->shape = (RowShape){nkeys, palloc(nkeys * sizeof(ColumnType))};
	for (int k = 0; k < nkeys; k++)
		finder->shape.types[k] = shape->types[keys->keys[k].column];
	store_init(&finder->previous, &finder->shape);
}

/* Lowers to k the change of each row but the first that differs from the row before on key k. */
static void
find_changes_of_key(Key *key, int16 k, Column column, int count, int16 *changes)
{
	if (key->kind == KEY_INTEGER && !any_marked(column.isnull, count))
	{
		const uint64 mask = key->value_mask;

		for (int i = 1; i < count; i++)
		{
			int16 change = ((column.values[i] ^ column.values[i - 1]) & mask) ? k : PG_INT16_MAX;

			changes[i] = Min(changes[i], change);
		}
	}
	else
		for (int i = 1; i < count; i++)
			if (changes[i] > k && !key_equal(key, column_get(column, i), column_get(column, i - 1)))
				changes[i] = k;
}

void
find_changes(ChangeFinder *finder, const Batch *batch, int16 *changes)
{
	ColumnStore *previous = &finder->previous;
	const int count = batch->count;

	Assert(count > 0);
	for (int i = 0; i < count; i++)
		changes[i] = (int16) finder->nkeys;
	if (previous->count == 0)
		changes[0] = CHANGE_FIRST_ROW;
	for (int k = 0; k < finder->nkeys; k++)
	{
		KeyColumn *key = &finder->keys->keys[k];
		Column column = batch->columns[key->column];

		if (changes[0] > k &&
			!key_equal(&key->key, column_get(column, 0), column_get(previous->columns[k], 0)))
			changes[0] = (int16) k;
		find_changes_of_key(&key->key, (int16) k, column, count, changes);
	}

	store_clear(previous);
	store_reserve(previous, 1);
	for (int k = 0; k < finder->nkeys; k++)
		store_put(previous, k, column_get(batch->columns[finder->keys->keys[k].column], count - 1));
	previous->count = 1;
}
