/*
 * sorter.c
 *		Collects rows, sorts them in memory, and turns to runs when they do not fit.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "sort/sorter.h"

/* A row's item, and the spare that sorting needs. */
#define BYTES_PER_ITEM (2 * sizeof(SortItem))

/* The radix sort counts in 32 bits. */
#define MAX_ITEMS ((Size) PG_INT32_MAX)

/* Like tuplesort, we merge this many runs at once even if their rows exceed the memory. */
#define MIN_FAN_IN 6
#define MAX_FAN_IN 1024

#define MAX_BLOCK_SIZE ((Size) 2 * 1024 * 1024)

struct Sorter
{
	const RowLayout *layout;
	const RowKeys *keys;
	Size memory;
	Size chunk_size;
	int ncursors;
	int64 *dropped; /* NULL if all rows are wanted */
	MemoryContext context;
	MemoryContext row_context;	/* what sorter_reserve() gave out; created on first use */
	MemoryContext work_context; /* merges, and whatever comparisons leak */

	/* The rows in memory */
	SortItem *items;
	Size count;
	Size capacity;
	Size reserved;
	void *scratch;
	Size scratch_size;

	/* The rows on disk */
	SpillFile file;
	ChunkPlace *runs;
	int nruns;
	Size largest_chunk;

	Usage peak;
};

Sorter *
sorter_create(const RowLayout *layout, const RowKeys *keys, Size memory, int ncursors)
{
	Sorter *sorter = palloc0(sizeof(Sorter));

	sorter->layout = layout;
	sorter->keys = keys;
	sorter->memory = memory;
	sorter->chunk_size = Min(Max(memory / 256, MIN_CHUNK_SIZE), MAX_CHUNK_SIZE);
	sorter->ncursors = ncursors;
	sorter->context = CurrentMemoryContext;
	sorter->work_context =
		AllocSetContextCreate(CurrentMemoryContext, "topn sort", ALLOCSET_DEFAULT_SIZES);
	sorter->items = palloc(0);
	sorter->scratch = palloc(0);
	sorter->runs = palloc(0);
	return sorter;
}

void
sorter_keep_first_only(Sorter *sorter, int64 *dropped)
{
	sorter->dropped = dropped;
}

static Size
memory_used(const Sorter *sorter)
{
	return sorter->reserved + sorter->count * BYTES_PER_ITEM;
}

static void
sort_in_memory(Sorter *sorter)
{
	Size kept;
	Size scratch_size = radix_scratch_size(sorter->count);
	MemoryContext caller = MemoryContextSwitchTo(sorter->work_context);

	if (scratch_size > sorter->scratch_size)
	{
		/* With a margin, because the next rows to sort are likely to be about as many. */
		sorter->scratch_size = scratch_size + scratch_size / 8;
		pfree(sorter->scratch);
		sorter->scratch = MemoryContextAllocHuge(sorter->context, sorter->scratch_size);
	}
	usage_note_peak(&sorter->peak, (Usage){.memory = memory_used(sorter)});
	kept = radix_sort(sorter->keys, sorter->items, sorter->count, sorter->dropped != NULL,
					  sorter->scratch);
	if (sorter->dropped != NULL)
		*sorter->dropped += (int64) (sorter->count - kept);
	sorter->count = kept;
	MemoryContextSwitchTo(caller);
}

static void
forget_rows(Sorter *sorter)
{
	sorter->count = 0;
	sorter->reserved = 0;
	if (sorter->row_context != NULL)
		MemoryContextReset(sorter->row_context);
}

/* Writes the rows of a cursor as a new run. */
static void
write_run(Sorter *sorter, SortCursor cursor)
{
	MemoryContext caller = MemoryContextSwitchTo(sorter->work_context);
	RunWriter writer = run_begin(&sorter->file, sorter->layout, sorter->chunk_size);
	const Row *row;

	while ((row = sort_cursor_next(&cursor).row) != NULL)
		run_append(&writer, row);
	sorter->runs = repalloc(sorter->runs, (sorter->nruns + 1) * sizeof(ChunkPlace));
	sorter->runs[sorter->nruns++] = run_finish(&writer);
	sorter->largest_chunk = Max(sorter->largest_chunk, writer.largest_chunk);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(sorter->work_context);
	usage_note_peak(&sorter->peak, (Usage){.disk = sorter->file.end});
}

/* A cursor over the first nruns runs, or with none over the rows in memory. */
static SortCursor
open_cursor(Sorter *sorter, int nruns)
{
	SortCursor cursor = {sorter->items, sorter->items + sorter->count, NULL};

	if (nruns > 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(sorter->work_context);

		cursor.merge =
			merge_begin(sorter->file.file, sorter->runs, nruns, sorter->layout, sorter->keys);
		MemoryContextSwitchTo(caller);
	}
	return cursor;
}

static void
spill_rows(Sorter *sorter)
{
	if (sorter->count == 0)
		return;
	sort_in_memory(sorter);
	write_run(sorter, open_cursor(sorter, 0));
	forget_rows(sorter);
}

void *
sorter_reserve(Sorter *sorter, Size size)
{
	if (memory_used(sorter) + size > sorter->memory)
		spill_rows(sorter);
	if (sorter->row_context == NULL)
	{
		/* The first block outlives a reset, so most sorts touch no fresh memory. */
		Size block = MAXALIGN(Min(Max(sorter->memory / 8, MIN_CHUNK_SIZE), MAX_BLOCK_SIZE));

		sorter->row_context =
			GenerationContextCreate(sorter->context, "topn rows", 0, block, block);
	}
	sorter->reserved += size;
	return MemoryContextAllocHuge(sorter->row_context, size);
}

void
sorter_add_rows(Sorter *sorter, const char *rows, Size size)
{
	const RowLayout *layout = sorter->layout;
	Size needed = sorter->count + size / layout->fixed_size;
	SortItem *item;

	CHECK_FOR_INTERRUPTS();
	if (needed > sorter->capacity)
	{
		sorter->capacity = Max(needed, Min(2 * needed, sorter->memory / BYTES_PER_ITEM));
		sorter->items = repalloc_huge(sorter->items, sorter->capacity * sizeof(SortItem));
	}
	item = sorter->items + sorter->count;
	for (const char *row = rows; row < rows + size; row += row_size(layout, (const Row *) row))
		(item++)->row = (const Row *) row;
	sorter->count = item - sorter->items;

	if (memory_used(sorter) > sorter->memory || sorter->count > MAX_ITEMS)
		spill_rows(sorter);
}

void
sorter_add_batch(Sorter *sorter, const Batch *batch)
{
	Size sizes[BATCH_ROWS];
	Row *places[BATCH_ROWS];
	Size total = row_measure(sorter->layout, batch, sizes);
	char *rows = sorter_reserve(sorter, total);
	char *place = rows;

	for (int i = 0; i < batch->count; place += sizes[i++])
		places[i] = (Row *) place;
	row_store_range(sorter->layout, batch, 0, batch->count, places);
	sorter_add_rows(sorter, rows, total);
}

bool
sorter_is_nearly_empty(const Sorter *sorter)
{
	return sorter->nruns == 0 && memory_used(sorter) < MIN_CHUNK_SIZE;
}

void
sorter_finish(Sorter *sorter)
{
	Size per_run;
	int fan_in;

	if (sorter->nruns == 0)
	{
		sort_in_memory(sorter);
		return;
	}
	spill_rows(sorter);

	/* The merge needs the memory now. */
	sorter->items = repalloc(sorter->items, 0);
	sorter->scratch = repalloc(sorter->scratch, 0);
	sorter->capacity = sorter->scratch_size = 0;

	per_run = sorter->ncursors * sorter->largest_chunk;
	fan_in = (int) Min(Max(sorter->memory / per_run, MIN_FAN_IN), MAX_FAN_IN);
	usage_note_peak(&sorter->peak, (Usage){.memory = Min(sorter->nruns, fan_in) * per_run});
	while (sorter->nruns > fan_in)
	{
		int merged = Min(fan_in, sorter->nruns - fan_in + 1);

		write_run(sorter, open_cursor(sorter, merged));
		sorter->nruns -= merged;
		memmove(sorter->runs, sorter->runs + merged, sorter->nruns * sizeof(ChunkPlace));
	}
}

SortCursor
sorter_open(Sorter *sorter)
{
	return open_cursor(sorter, sorter->nruns);
}

void
sorter_close_cursors(Sorter *sorter)
{
	MemoryContextReset(sorter->work_context);
}

void
sorter_reset(Sorter *sorter)
{
	forget_rows(sorter);
	sorter_close_cursors(sorter);
	sorter->nruns = 0;
	sorter->largest_chunk = 0;
	sorter->file.end = 0;
}

Usage
sorter_usage(const Sorter *sorter)
{
	return sorter->peak;
}

void
sorter_release(Sorter *sorter)
{
	sorter_reset(sorter);
	spill_close(&sorter->file);
}
