/*
 * row_keys.h
 *		The keys of a job, and where its rows hold them.
 */
#ifndef TOPN_ROW_KEYS_H
#define TOPN_ROW_KEYS_H

#include "values/key.h"
#include "values/row.h"

typedef struct RowKey
{
	Key key;
	int column; /* from 0 */
	Field field;
} RowKey;

/* The group keys, then the order keys. */
typedef struct RowKeys
{
	int ngroup;
	int count;
	RowKey *keys;
} RowKeys;

static inline uint64
row_key_word(RowKey *key, const Row *row)
{
	return key_word(&key->key, row_value(row, key->field), row_isnull(row, key->field));
}

static inline int
row_key_compare(RowKey *key, const Row *a, const Row *b)
{
	return key_compare(&key->key, row_value(a, key->field), row_isnull(a, key->field),
					   row_value(b, key->field), row_isnull(b, key->field));
}

/* Compares a row that is still in its batch with a stored one. */
static inline int
row_key_compare_batch(RowKey *key, const Batch *batch, int index, const Row *row)
{
	const BatchColumn *column = &batch->columns[key->column];

	return key_compare(&key->key, column->values[index], column->isnull[index],
					   row_value(row, key->field), row_isnull(row, key->field));
}

static inline void
row_key_words(RowKey *key, const Batch *batch, uint64 *words)
{
	const BatchColumn *column = &batch->columns[key->column];

	key_words(&key->key, column->values, column->isnull, batch->count, words);
}

/* Gives each row of a batch one word for all its group keys: with one key, that key's word. */
static inline void
row_keys_group_words(const RowKeys *keys, const Batch *batch, uint64 *words)
{
	if (keys->ngroup == 0)
		memset(words, 0, batch->count * sizeof(uint64));
	else
		row_key_words(&keys->keys[0], batch, words);
	for (int k = 1; k < keys->ngroup; k++)
	{
		uint64 more[BATCH_ROWS];

		row_key_words(&keys->keys[k], batch, more);
		for (int i = 0; i < batch->count; i++)
			words[i] = key_mix(words[i]) ^ more[i];
	}
}

#endif /* TOPN_ROW_KEYS_H */
