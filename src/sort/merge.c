/*
 * merge.c
 *		Sorted runs on disk.
 *
 * A run is a series of adjacent chunks, each of which says where the next one
 * is.  The merge keeps the runs in a binary heap, with the key words of each
 * run's first row at hand.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "miscadmin.h"

#include "sort/merge.h"

typedef struct ChunkBuffer
{
	Chunk *chunk;
	Size capacity;
} ChunkBuffer;

/* A row with the words of all its keys. */
typedef struct Head
{
	const Row *row;
	uint64 *words;
} Head;

typedef struct Run
{
	Head head;
	ChunkBuffer buffer;
} Run;

struct Merge
{
	File file;
	const RowLayout *layout;
	const RowKeys *keys;
	MemoryContext context;
	binaryheap *runs;
	Head previous;		 /* the row returned last */
	ChunkBuffer retired; /* keeps that row while its run moves to the next chunk */
};

RunWriter
run_begin(SpillFile *file, const RowLayout *layout, Size chunk_size)
{
	return (RunWriter){.file = file, .layout = layout, .chunk_size = chunk_size};
}

/* Writes out the current chunk, and starts one of the given capacity unless that is 0. */
static void
next_chunk(RunWriter *writer, Size capacity)
{
	if (writer->chunk == NULL)
		writer->first = (ChunkPlace){writer->file->end, capacity};
	else
	{
		writer->chunk->link =
			(ChunkPlace){writer->file->end + CHUNK_HEADER + writer->chunk->used, capacity};
		spill_write(writer->file, writer->chunk);
		pfree(writer->chunk);
	}
	writer->capacity = capacity;
	writer->largest_chunk = Max(writer->largest_chunk, capacity);
	if (capacity > 0)
	{
		writer->chunk = palloc_extended(capacity, MCXT_ALLOC_HUGE);
		writer->chunk->used = 0;
	}
}

void
run_append(RunWriter *writer, const Row *row)
{
	Size size = row_size(writer->layout, row);

	if (writer->chunk == NULL || CHUNK_HEADER + writer->chunk->used + size > writer->capacity)
		next_chunk(writer, Max(writer->chunk_size, CHUNK_HEADER + size));
	memcpy(writer->chunk->rows + writer->chunk->used, row, size);
	writer->chunk->used += size;
}

ChunkPlace
run_finish(RunWriter *writer)
{
	next_chunk(writer, 0);
	return writer->first;
}

/* Compares two rows, and gives the first key on which they differ. */
static inline int
compare_heads(const RowKeys *keys, const Head *a, const Head *b, int64 *change)
{
	for (*change = 0; *change < keys->count; ++*change)
	{
		RowKey *key = &keys->keys[*change];
		int result = key_compare_words(a->words[*change], b->words[*change]);

		if (result == 0 && !key_word_is_exact(&key->key, a->words[*change]))
			result = row_key_compare(key, a->row, b->row);
		if (result != 0)
			return result;
	}
	return 0;
}

/* binaryheap puts the greatest first. */
static int
compare_runs(Datum a, Datum b, void *keys)
{
	int64 change;

	return compare_heads(keys, &((Run *) DatumGetPointer(b))->head,
						 &((Run *) DatumGetPointer(a))->head, &change);
}

static void
set_head(Merge *merge, Run *run, const char *row)
{
	run->head.row = (const Row *) row;
	for (int k = 0; k < merge->keys->count; k++)
		run->head.words[k] = row_key_word(&merge->keys->keys[k], run->head.row);
}

static void
read_chunk(Merge *merge, Run *run, ChunkPlace place)
{
	ChunkBuffer buffer = merge->retired;

	if (buffer.capacity != place.size)
	{
		if (buffer.chunk != NULL)
			pfree(buffer.chunk);
		buffer = (ChunkBuffer){MemoryContextAllocHuge(merge->context, place.size), place.size};
	}
	merge->retired = run->buffer;
	run->buffer = buffer;
	spill_read(merge->file, place, buffer.chunk);
	set_head(merge, run, buffer.chunk->rows);
}

Merge *
merge_begin(File file, const ChunkPlace *runs, int nruns, const RowLayout *layout,
			const RowKeys *keys)
{
	Merge *merge = palloc0(sizeof(Merge));

	merge->file = file;
	merge->layout = layout;
	merge->keys = keys;
	merge->context = CurrentMemoryContext;
	merge->runs = binaryheap_allocate(nruns, compare_runs, (void *) keys);
	merge->previous.words = palloc(keys->count * sizeof(uint64));
	for (int i = 0; i < nruns; i++)
	{
		Run *run = palloc0(sizeof(Run));

		run->head.words = palloc(keys->count * sizeof(uint64));
		read_chunk(merge, run, runs[i]);
		binaryheap_add_unordered(merge->runs, PointerGetDatum(run));
	}
	binaryheap_build(merge->runs);
	return merge;
}

static Run *
first_run(Merge *merge)
{
	return (Run *) DatumGetPointer(binaryheap_first(merge->runs));
}

/* Moves the first run past the row that was returned from it. */
static void
advance(Merge *merge)
{
	Run *run = first_run(merge);
	const Chunk *chunk = run->buffer.chunk;
	const char *next = (const char *) run->head.row + row_size(merge->layout, run->head.row);
	uint64 *words = merge->previous.words;

	merge->previous.words = run->head.words;
	run->head.words = words;
	if (next < chunk->rows + chunk->used)
		set_head(merge, run, next);
	else if (chunk->link.size > 0)
		read_chunk(merge, run, chunk->link);
	else
	{
		binaryheap_remove_first(merge->runs);
		return;
	}
	binaryheap_replace_first(merge->runs, PointerGetDatum(run));
}

SortItem
merge_next(Merge *merge)
{
	SortItem item = {.change = CHANGE_FIRST_ROW, .row = NULL};

	CHECK_FOR_INTERRUPTS();
	if (merge->previous.row != NULL)
		advance(merge);
	if (!binaryheap_empty(merge->runs))
	{
		const Head *head = &first_run(merge)->head;

		if (merge->previous.row != NULL)
			compare_heads(merge->keys, &merge->previous, head, &item.change);
		item.row = head->row;
	}
	merge->previous.row = item.row;
	return item;
}
