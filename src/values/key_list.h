/*
 * key_list.h
 *		The keys of a node, as the planner describes them and as the executor uses them.
 *
 * A list of keys has up to three parts.  The group keys say which rows belong together.  The
 * order keys order a group, and rows that are equal on them are peers.  The tie keys order peers,
 * so that the same rows are always numbered alike.
 */
#ifndef TOPN_KEY_LIST_H
#define TOPN_KEY_LIST_H

#include "values/column_store.h"
#include "values/key.h"

/* All that the planner has decided about a key. */
typedef struct KeySpec
{
	int column; /* from 0 */
	Oid sortop; /* invalid for a tie key that is ordered by its bytes */
	Oid eqop;
	Oid collation;
	bool nulls_first;
	bool hashable; /* can the hash function of eqop be trusted? */
} KeySpec;

/* What must hold of the words of group keys. */
typedef enum GroupWords
{
	GROUP_WORDS_ORDERED, /* they put the groups in order */
	GROUP_WORDS_EQUAL,	 /* they bring equal values together */
	GROUP_WORDS_IMAGE	 /* they bring identical values together */
} GroupWords;

typedef struct KeyColumn
{
	Key key;
	int column;
} KeyColumn;

typedef struct KeyList
{
	int ngroup; /* the group keys */
	int npeer;	/* the group and order keys */
	int count;	/* those and the tie keys */
	KeyColumn *keys;
} KeyList;

/* A KeyList, before the types' functions have been looked up. */
typedef struct KeyListSpec
{
	int ngroup;
	int npeer;
	int count;
	const KeySpec *keys;
} KeyListSpec;

extern KeyList *key_list_create(const KeyListSpec *spec, const RowShape *shape, GroupWords words);

/*
 * Gives each row of a batch one word for all its group keys: with one key, that key's word. Several
 * small integers stand side by side in it, and any other keys are hashed.
 */
extern void key_list_group_words(const KeyList *keys, const Batch *batch, uint64 *words);

#define GROUP_WORD_IS_HASHED KEY_SIGN

/* Does only one group have this word? */
static inline bool
group_word_is_exact(const KeyList *keys, uint64 word)
{
	return keys->ngroup == 1 ? key_word_is_exact(&keys->keys[0].key, word)
							 : (word & GROUP_WORD_IS_HASHED) == 0;
}

static inline void
key_column_words(KeyColumn *key, const Batch *batch, uint64 *words)
{
	const Column column = batch->columns[key->column];

	key_words(&key->key, column.values, column.isnull, batch->count, words);
}

/* Compares a row of some columns with a row of others. */
static inline int
key_column_compare(KeyColumn *key, const Column *a, Size a_row, const Column *b, Size b_row)
{
	a += key->column;
	b += key->column;
	return key_compare(&key->key, a->values[a_row], a->isnull[a_row], b->values[b_row],
					   b->isnull[b_row]);
}

/* Finds where keys change in rows that arrive in order, a batch at a time. */
typedef struct ChangeFinder
{
	const KeyList *keys;
	int nkeys;
	RowShape shape;
	ColumnStore previous; /* the keys of the last row seen, if any */
} ChangeFinder;

/* Looks at the first nkeys keys of a list. */
extern void change_finder_init(ChangeFinder *finder, const KeyList *keys, int nkeys,
							   const RowShape *shape);

/* The next row will count as the first. */
static inline void
change_finder_reset(ChangeFinder *finder)
{
	store_clear(&finder->previous);
}

/* Sets changes[] as described in Batch. */
extern void find_changes(ChangeFinder *finder, const Batch *batch, int16 *changes);

#endif /* TOPN_KEY_LIST_H */
