/*
 * sorter.c
 *		Collects rows, sorts them in memory, and turns to runs when they do not fit.
 *
 * If there are too many runs to merge at once, the last few of one file are merged into one run of
 * a second file, and the first file is shortened.  The disk thus never holds much more than one
 * copy of the rows, however many passes it takes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "sort/merge.h"
#include "sort/radix.h"
#include "sort/sorter.h"

/* Like tuplesort, we merge this many runs at once even if their rows exceed the memory. */
#define MIN_FAN_IN 6
#define MAX_FAN_IN 1024

/* A chunk is at most this part of the memory, so that many runs can be merged at once. */
#define CHUNKS_IN_MEMORY 256

/* With fewer rows than this, abbreviating a key costs more than it saves. */
#define MIN_ROWS_TO_ABBREVIATE 32

/* Columns that are larger than this miss the cache when read in sorted order. */
#define CACHED_ROWS 4096

struct Sorter
{
	const RowShape *shape;
	KeyList *keys;
	GroupQuota quota;
	bool shuffles_groups; /* unless it has runs, which must be merged */
	Size memory;
	Size peak;
	Usage *usage;
	MemoryContext context;
	MemoryContext work_context; /* the merge, and whatever comparisons leak */

	/* The rows in memory */
	ColumnStore rows;
	Size borrowed; /* the bytes of the chunks in which their values lie */
	RadixItem *items;
	Size space_size;
	Size nitems;
	Size next_item;
	bool *has_nulls; /* by column */
	Batch batch;

	/* The rows in runs */
	Exchange *exchange;
	ChunkStore *store; /* NULL while there are no runs */
	List *runs[FILES_PER_PROCESS];
	Size chunk_size;
	Size largest_chunk;
	int fragment_rows;
	Merge *merge;
};

Sorter *
sorter_create(const RowShape *shape, KeyList *keys, GroupQuota quota, Size memory, Usage *usage)
{
	Sorter *sorter = palloc0(sizeof(Sorter));

	sorter->shape = shape;
	sorter->keys = keys;
	sorter->quota = quota;
	sorter_set_memory(sorter, memory);
	sorter->usage = usage;
	sorter->context = CurrentMemoryContext;
	sorter->work_context =
		AllocSetContextCreate(CurrentMemoryContext, "topn sort", ALLOCSET_SMALL_SIZES);
	store_init(&sorter->rows, shape);
	sorter->items = palloc(0);
	sorter->has_nulls = palloc(shape->count * sizeof(bool));
	sorter->batch.columns = columns_create(shape->count, CurrentMemoryContext);
	sorter->batch.changes = palloc(BATCH_ROWS * sizeof(int16));
	sorter->fragment_rows = BATCH_ROWS;
	return sorter;
}

Size
sorter_bytes(const Sorter *sorter)
{
	return store_bytes(&sorter->rows) + sorter->borrowed + sorter->rows.count * RADIX_BYTES_PER_ROW;
}

Size
sorter_peak(const Sorter *sorter)
{
	return sorter->peak;
}

bool
sorter_has_spilled(const Sorter *sorter)
{
	return sorter->store != NULL;
}

void
sorter_allow_any_group_order(Sorter *sorter)
{
	sorter->shuffles_groups = true;
}

void
sorter_set_memory(Sorter *sorter, Size memory)
{
	sorter->memory = memory;
	sorter->chunk_size = Min(Max(memory / CHUNKS_IN_MEMORY, MIN_CHUNK_SIZE), MAX_CHUNK_SIZE);
}

/* Abbreviating changes a key's words, so it must happen before any run is written. */
static void
abbreviate_keys(Sorter *sorter)
{
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);

	for (int k = 0; k < sorter->keys->count; k++)
		key_try_abbreviation(&sorter->keys->keys[k].key);
	MemoryContextSwitchTo(caller);
}

static void
sort_in_memory(Sorter *sorter)
{
	const Size count = sorter->rows.count;
	Size space_size = radix_space_size(count);
	MemoryContext caller = MemoryContextSwitchTo(sorter->work_context);

	if (count >= MIN_ROWS_TO_ABBREVIATE || sorter->store != NULL)
		abbreviate_keys(sorter);
	if (space_size > sorter->space_size)
	{
		/* With a margin, because the next rows to sort are likely to be about as many. */
		sorter->space_size = space_size + space_size / 8;
		pfree(sorter->items);
		sorter->items = MemoryContextAllocHuge(sorter->context, sorter->space_size);
	}
	sorter->peak = Max(sorter->peak, sorter_bytes(sorter));
	sorter->nitems = radix_sort(sorter->keys, &sorter->rows, sorter->quota,
								!sorter->shuffles_groups || sorter->store != NULL, sorter->items);
	sorter->next_item = 0;
	sorter->usage->dropped += (int64) (count - sorter->nitems);
	for (int c = 0; c < sorter->shape->count && count > 0; c++)
	{
		sorter->has_nulls[c] = any_marked(sorter->rows.columns[c].isnull, count);
		memset(sorter->batch.columns[c].isnull, false, BATCH_ROWS);
	}
	MemoryContextSwitchTo(caller);
}

static const Batch *
next_from_memory(Sorter *sorter)
{
	Batch *batch = &sorter->batch;
	const RadixItem *items = sorter->items + sorter->next_item;
	const int count = (int) Min(sorter->nitems - sorter->next_item, BATCH_ROWS);

	CHECK_FOR_INTERRUPTS();
	if (count == 0)
		return NULL;
	for (int c = 0; c < sorter->shape->count; c++)
	{
		const Column from = sorter->rows.columns[c];
		const Column to = batch->columns[c];

		for (int i = 0; i < count; i++)
			to.values[i] = from.values[items[i].row];
		if (sorter->has_nulls[c])
			for (int i = 0; i < count; i++)
				to.isnull[i] = from.isnull[items[i].row];
		if (!sorter->shape->types[c].typbyval && sorter->rows.count > CACHED_ROWS)
			for (int i = 0; i < count; i++)
				__builtin_prefetch(DatumGetPointer(to.values[i]));
	}
	for (int i = 0; i < count; i++)
		batch->changes[i] = (int16) items[i].change;
	batch->count = count;
	sorter->next_item += count;
	return batch;
}

const Batch *
sorter_next(Sorter *sorter)
{
	return sorter->merge != NULL ? merge_next(sorter->merge) : next_from_memory(sorter);
}

/* Takes over an array of places. */
static void
add_run(Sorter *sorter, int side, ChunkPlace *chunks, int nchunks, uint64 file_start)
{
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);
	Run *run = palloc(sizeof(Run));

	*run = (Run){chunks, nchunks, file_start};
	for (int i = 0; i < nchunks; i++)
		sorter->largest_chunk = Max(sorter->largest_chunk, chunks[i].size);
	sorter->runs[side] = lappend(sorter->runs[side], run);
	MemoryContextSwitchTo(caller);
}

/* Forgets the runs of a side from some index on. */
static void
drop_runs(Sorter *sorter, int side, int first)
{
	while (list_length(sorter->runs[side]) > first)
	{
		Run *run = llast(sorter->runs[side]);

		pfree(run->chunks);
		pfree(run);
		sorter->runs[side] = list_delete_last(sorter->runs[side]);
	}
}

/* Writes what sorter_next() gives as a new run. */
static void
write_run(Sorter *sorter, int side)
{
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);
	ChunkWriter writer = {sorter->store, side, sorter->chunk_size, makeStringInfo()};
	uint64 file_start = chunk_store_end(sorter->store, side);
	StringInfoData scratch;
	Batch slice;
	const Batch *batch;

	MemoryContextSwitchTo(sorter->work_context);
	initStringInfo(&scratch);
	slice.columns = palloc(sorter->shape->count * sizeof(Column));
	while ((batch = sorter_next(sorter)) != NULL)
		for (int first = 0; first < batch->count; first += slice.count)
		{
			batch_slice(&slice, batch, sorter->shape->count, first,
						Min(batch->count - first, sorter->fragment_rows));
			chunk_writer_add(&writer, sorter->shape, slice.columns, NULL, slice.count, &scratch);
		}
	chunk_writer_finish(&writer);
	add_run(sorter, side, repalloc(writer.directory->data, writer.directory->len),
			(int) (writer.directory->len / sizeof(ChunkPlace)), file_start);
	pfree(writer.directory);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(sorter->work_context);
	sorter->merge = NULL;
}

static void
forget_rows(Sorter *sorter)
{
	store_clear(&sorter->rows);
	sorter->borrowed = sorter->nitems = sorter->next_item = 0;
}

static void
spill_rows(Sorter *sorter)
{
	if (sorter->rows.count == 0)
		return;
	if (sorter->store == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(sorter->context);

		sorter->store = chunk_store_create(0, NULL, NULL, sorter->usage);
		MemoryContextSwitchTo(caller);
	}
	sorter->fragment_rows =
		Min(sorter->fragment_rows, fragment_rows(sorter->chunk_size, sorter->rows.count,
												 store_bytes(&sorter->rows) + sorter->borrowed));
	sort_in_memory(sorter);
	write_run(sorter, 0);
	forget_rows(sorter);
}

static void
spill_if_full(Sorter *sorter)
{
	if (sorter_bytes(sorter) > sorter->memory || sorter->rows.count > RADIX_MAX_ROWS / 2)
		spill_rows(sorter);
}

void
sorter_add(Sorter *sorter, const Column *columns, int first, int count)
{
	store_append(&sorter->rows, columns, first, count);
	spill_if_full(sorter);
}

void
sorter_add_chain(Sorter *sorter, ChunkStore *store, ChunkPlace last)
{
	ColumnStore *rows = &sorter->rows;
	ChunkReader reader = {.store = store, .next = last, .arena = &rows->arena};
	bool is_borrowed = last.file == IN_MEMORY;
	const Fragment *fragment;

	while ((fragment = chunk_reader_next(&reader)) != NULL)
	{
		store_reserve(rows, fragment->count);
		unpack_rows(sorter->shape, fragment, rows->columns, rows->count);
		rows->count += fragment->count;
		sorter->borrowed += is_borrowed ? fragment->size : 0;

		/* A spill frees the chunk, so it must wait until that has been read. */
		if (reader.position == reader.end)
		{
			is_borrowed = reader.next.file == IN_MEMORY;
			spill_if_full(sorter);
		}
	}
}

static int
count_runs(const Sorter *sorter)
{
	return list_length(sorter->runs[0]) + list_length(sorter->runs[1]);
}

static void
begin_merge(Sorter *sorter, const List *runs, const List *more_runs, int first)
{
	MemoryContext caller = MemoryContextSwitchTo(sorter->work_context);

	sorter->merge = merge_begin(sorter->store, list_concat(list_copy_tail(runs, first), more_runs),
								sorter->shape, sorter->keys);
	MemoryContextSwitchTo(caller);
}

/* Merges runs until this process has no more than its share of those that fit in memory. */
static void
reduce_runs(Sorter *sorter, int nprocesses)
{
	/* A run needs its chunk, and as much again for an unpacked fragment. */
	Size per_run = 2 * Max(sorter->largest_chunk, sorter->chunk_size);
	int fan_in = (int) Min(Max(sorter->memory / per_run, MIN_FAN_IN), MAX_FAN_IN);
	int wanted = Max(fan_in / nprocesses, FILES_PER_PROCESS);
	int side = 0;

	sorter->peak = Max(sorter->peak, Min(count_runs(sorter), fan_in) * per_run);
	while (count_runs(sorter) > wanted)
	{
		int first;
		uint64 file_start;

		if (list_length(sorter->runs[side]) < 2)
			side = !side;
		first =
			Max(list_length(sorter->runs[side]) - Min(fan_in, count_runs(sorter) - wanted + 1), 0);
		file_start = ((Run *) list_nth(sorter->runs[side], first))->file_start;
		begin_merge(sorter, sorter->runs[side], NIL, first);
		write_run(sorter, !side);
		drop_runs(sorter, side, first);
		chunk_store_truncate(sorter->store, side, file_start);
	}
}

void
sorter_share(Sorter *sorter, Exchange *exchange)
{
	Assert(exchange->nbuckets == 1 && sorter->store == NULL && sorter->rows.count == 0);
	sorter->exchange = exchange;
	sorter->store = exchange->store;
	abbreviate_keys(sorter);
}

/* Moves this process's runs to the exchange, as a chain with the directory of one in each chunk. */
static void
publish_runs(Sorter *sorter)
{
	ChunkPlace *last = exchange_own_chains(sorter->exchange);

	for (int side = 0; side < FILES_PER_PROCESS; side++)
	{
		ListCell *cell;

		foreach(cell, sorter->runs[side])
		{
			const Run *run = lfirst(cell);
			Size size = (1 + run->nchunks) * sizeof(ChunkPlace);
			Chunk *chunk = palloc(size);

			chunk->link = *last;
			memcpy(chunk->data, run->chunks, size - sizeof(ChunkPlace));
			*last = chunk_store_put(sorter->store, 0, chunk, size);
			pfree(chunk);
		}
		drop_runs(sorter, side, 0);
	}
	exchange_publish(sorter->exchange);
}

static void
adopt_runs(Sorter *sorter, ChunkPlace place)
{
	while (place.size > 0)
	{
		const Chunk *chunk = chunk_store_get(sorter->store, place, &sorter->rows.arena);
		Size size = place.size - sizeof(ChunkPlace);

		add_run(sorter, 0, memcpy(MemoryContextAlloc(sorter->context, size), chunk->data, size),
				(int) (size / sizeof(ChunkPlace)), 0);
		place = chunk->link;
	}
}

void
sorter_finish(Sorter *sorter)
{
	Exchange *exchange = sorter->exchange;

	if (sorter->store == NULL)
	{
		sort_in_memory(sorter);
		return;
	}
	spill_rows(sorter);

	/* The merge needs the memory now. */
	store_release(&sorter->rows);
	sorter->items = repalloc(sorter->items, 0);
	sorter->space_size = 0;

	reduce_runs(sorter, exchange != NULL ? exchange->nprocesses : 1);
	if (exchange != NULL && exchange->input_is_open)
		publish_runs(sorter);
	if (exchange != NULL && exchange_claim(exchange) >= 0)
		for (int process = 0; process < exchange->nprocesses; process++)
			adopt_runs(sorter, exchange_chain(exchange, process, 0));
	begin_merge(sorter, sorter->runs[0], sorter->runs[1], 0);
}

void
sorter_reset(Sorter *sorter)
{
	forget_rows(sorter);
	MemoryContextReset(sorter->work_context);
	sorter->merge = NULL;
	if (sorter->store == NULL)
		return;
	for (int side = 0; side < FILES_PER_PROCESS; side++)
		drop_runs(sorter, side, 0);
	if (sorter->exchange == NULL)
		chunk_store_close(sorter->store);
	sorter->store = NULL;
	sorter->exchange = NULL;
	sorter->largest_chunk = 0;
	sorter->fragment_rows = BATCH_ROWS;
}
