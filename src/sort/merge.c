/*
 * merge.c
 *		The merge of an external sort.
 *
 * Each run has one fragment unpacked, with the words of its keys.  The runs stand in a binary heap
 * by their first rows.  The rows of a batch point into these fragments, so a batch ends as soon as
 * one of them is used up.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "sort/merge.h"

typedef struct RunCursor
{
	ChunkReader reader;
	Arena chunk;
	ColumnStore rows;
	uint64 *words; /* by row, then by key, for the keys that usually decide */
	Size capacity; /* of words, in rows */
	uint32 next;
} RunCursor;

struct Merge
{
	const RowShape *shape;
	const KeyList *keys;
	binaryheap *cursors;
	ChangeFinder finder;
	Batch batch;
};

static inline int
count_words(const KeyList *keys)
{
	return Min(keys->npeer + 1, keys->count);
}

/* binaryheap puts the greatest first. */
static int
compare_cursors(Datum a, Datum b, void *arg)
{
	const KeyList *keys = arg;
	const int nwords = count_words(keys);
	const RunCursor *left = (RunCursor *) DatumGetPointer(b);
	const RunCursor *right = (RunCursor *) DatumGetPointer(a);
	const uint64 *left_words = &left->words[(Size) left->next * nwords];
	const uint64 *right_words = &right->words[(Size) right->next * nwords];
	int result = 0;

	for (int k = 0; k < keys->count && result == 0; k++)
	{
		if (k < nwords)
			result = key_compare_words(left_words[k], right_words[k]);
		if (result == 0 && (k >= nwords || !key_word_is_exact(&keys->keys[k].key, left_words[k])))
			result = key_column_compare(&keys->keys[k], left->rows.columns, left->next,
										right->rows.columns, right->next);
	}
	return result;
}

/* Returns false at the end of the run. */
static bool
load_fragment(const Merge *merge, RunCursor *cursor)
{
	const Fragment *fragment = chunk_reader_next(&cursor->reader);
	const int nkeys = count_words(merge->keys);
	Batch batch;

	if (fragment == NULL)
		return false;
	cursor->rows.count = cursor->next = 0;
	store_reserve(&cursor->rows, fragment->count);
	unpack_rows(merge->shape, fragment, cursor->rows.columns, 0);
	cursor->rows.count = fragment->count;
	if (cursor->capacity < fragment->count)
	{
		cursor->capacity = fragment->count;
		cursor->words = repalloc(cursor->words, cursor->capacity * nkeys * sizeof(uint64));
	}

	batch = (Batch){(int) fragment->count, cursor->rows.columns};
	for (int k = 0; k < nkeys; k++)
	{
		uint64 words[BATCH_ROWS];

		key_column_words(&merge->keys->keys[k], &batch, words);
		for (int i = 0; i < batch.count; i++)
			cursor->words[i * nkeys + k] = words[i];
	}
	return true;
}

Merge *
merge_begin(ChunkStore *store, const List *runs, const RowShape *shape, const KeyList *keys)
{
	Merge *merge = palloc0(sizeof(Merge));
	ListCell *cell;

	merge->shape = shape;
	merge->keys = keys;
	merge->cursors = binaryheap_allocate(list_length(runs), compare_cursors, (void *) keys);
	change_finder_init(&merge->finder, keys, keys->npeer, shape);
	merge->batch.columns = columns_create(shape->count, CurrentMemoryContext);
	merge->batch.changes = palloc(BATCH_ROWS * sizeof(int16));
	foreach(cell, runs)
	{
		const Run *run = lfirst(cell);
		RunCursor *cursor = palloc0(sizeof(RunCursor));

		arena_init(&cursor->chunk);
		cursor->reader = (ChunkReader){.store = store,
									   .directory = run->chunks,
									   .directory_end = run->chunks + run->nchunks,
									   .arena = &cursor->chunk,
									   .reuses_arena = true};
		store_init(&cursor->rows, shape);
		cursor->words = palloc(0);
		if (load_fragment(merge, cursor))
			binaryheap_add_unordered(merge->cursors, PointerGetDatum(cursor));
	}
	binaryheap_build(merge->cursors);
	return merge;
}

static RunCursor *
first_cursor(const Merge *merge)
{
	return binaryheap_empty(merge->cursors)
			   ? NULL
			   : (RunCursor *) DatumGetPointer(binaryheap_first(merge->cursors));
}

const Batch *
merge_next(Merge *merge)
{
	Batch *batch = &merge->batch;
	RunCursor *cursor = first_cursor(merge);
	const Column *sources[BATCH_ROWS];
	uint32 rows[BATCH_ROWS];
	int count = 0;

	CHECK_FOR_INTERRUPTS();
	if (cursor != NULL && cursor->next == cursor->rows.count)
	{
		if (load_fragment(merge, cursor))
			binaryheap_replace_first(merge->cursors, PointerGetDatum(cursor));
		else
			binaryheap_remove_first(merge->cursors);
	}
	while (count < BATCH_ROWS && (cursor = first_cursor(merge)) != NULL)
	{
		sources[count] = cursor->rows.columns;
		rows[count++] = cursor->next++;
		if (cursor->next == cursor->rows.count)
			break;
		binaryheap_replace_first(merge->cursors, PointerGetDatum(cursor));
	}
	if (count == 0)
		return NULL;

	for (int c = 0; c < merge->shape->count; c++)
		for (int i = 0; i < count; i++)
			column_set(batch->columns[c], i, column_get(sources[i][c], rows[i]));
	batch->count = count;
	find_changes(&merge->finder, batch, batch->changes);
	return batch;
}
