/*
 * spool.c
 *		A queue of blocks, some of which may be on disk.
 *
 * A block leaves memory when it is complete, no cursor is on it, and memory is short.  It is
 * written only once, however often it is read back.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "sort/chunk_store.h"
#include "window/spool.h"

/* Emptied stores that are kept for new blocks. */
#define MAX_SPARE_STORES 64

struct SpoolBlock
{
	int64 first;
	int count;
	int pins;
	bool is_complete;
	bool is_trimmed;
	ColumnStore *rows; /* NULL while they are only on disk */
	Size bytes;		   /* what they count for, once complete */
	ChunkPlace place;
};

struct Spool
{
	const RowShape *shape;
	BatchFeed input;
	Size memory;
	Usage *usage;
	MemoryContext context;

	List *blocks; /* those before ntrimmed are gone */
	int ntrimmed;
	int64 end; /* the number of rows read */
	bool input_has_ended;
	Size bytes;
	List *spare_stores;
	List *cursors;

	ChunkStore *file;
	int nwritten; /* blocks that have a place in it */
	StringInfoData scratch;
};

Spool *
spool_create(const RowShape *shape, BatchFeed input, Size memory, Usage *usage)
{
	Spool *spool = palloc0(sizeof(Spool));

	*spool = (Spool){shape, input, memory, usage, CurrentMemoryContext};
	return spool;
}

/* A store has room for a whole batch from the start, so that its columns never move. */
static ColumnStore *
take_store(Spool *spool)
{
	ColumnStore *store;

	if (spool->spare_stores != NIL)
	{
		store = llast(spool->spare_stores);
		spool->spare_stores = list_delete_last(spool->spare_stores);
		return store;
	}
	store = palloc(sizeof(ColumnStore));
	store_init(store, spool->shape);
	store_reserve(store, BATCH_ROWS);
	return store;
}

static void
count_bytes(Spool *spool, SpoolBlock *block)
{
	block->bytes =
		(Size) BATCH_ROWS * spool->shape->count * BYTES_PER_VALUE + block->rows->arena.taken;
	spool->bytes += block->bytes;
	usage_note_memory(spool->usage, spool->bytes);
}

static void
drop_rows(Spool *spool, SpoolBlock *block)
{
	if (block->rows == NULL)
		return;
	spool->bytes -= block->bytes;
	store_clear(block->rows);
	if (list_length(spool->spare_stores) < MAX_SPARE_STORES)
		spool->spare_stores = lappend(spool->spare_stores, block->rows);
	else
	{
		store_release(block->rows);
		pfree(block->rows->columns);
		pfree(block->rows);
	}
	block->rows = NULL;
}

static void
write_block(Spool *spool, SpoolBlock *block)
{
	ChunkWriter writer = {0};

	if (spool->file == NULL)
		spool->file = chunk_store_create(0, NULL, NULL, spool->usage);
	if (spool->scratch.data == NULL)
		initStringInfo(&spool->scratch);
	writer.store = spool->file;
	chunk_writer_add(&writer, spool->shape, block->rows->columns, NULL, block->count,
					 &spool->scratch);
	block->place = chunk_writer_finish(&writer);
	spool->nwritten++;
}

/* Frees a block, or moves it out of memory, if nothing stands in the way. */
static void
settle_block(Spool *spool, SpoolBlock *block)
{
	if (block->pins > 0)
		return;
	if (block->is_trimmed)
	{
		drop_rows(spool, block);
		if (block->place.size > 0 && --spool->nwritten == 0)
			chunk_store_truncate(spool->file, 0, 0);
		pfree(block);
	}
	else if (block->is_complete && spool->bytes > spool->memory)
	{
		if (block->place.size == 0)
			write_block(spool, block);
		drop_rows(spool, block);
	}
}

static void
read_block(Spool *spool, SpoolBlock *block)
{
	ChunkReader reader = {spool->file, block->place};

	block->rows = take_store(spool);
	reader.arena = &block->rows->arena;
	unpack_rows(spool->shape, chunk_reader_next(&reader), block->rows->columns, 0);
	count_bytes(spool, block);
}

static void
append_batch(Spool *spool, const Batch *batch)
{
	for (int first = 0, count; first < batch->count; first += count)
	{
		SpoolBlock *block =
			list_length(spool->blocks) > spool->ntrimmed ? llast(spool->blocks) : NULL;

		if (block == NULL || block->is_complete)
		{
			block = palloc(sizeof(SpoolBlock));
			*block = (SpoolBlock){.first = spool->end, .rows = take_store(spool)};
			spool->blocks = lappend(spool->blocks, block);
		}
		count = Min(batch->count - first, BATCH_ROWS - block->count);
		store_append(block->rows, batch->columns, first, count);
		block->count += count;
		spool->end += count;
		if (store_fills_batch(block->rows))
		{
			block->is_complete = true;
			count_bytes(spool, block);
			settle_block(spool, block);
		}
	}
}

static SpoolBlock *
find_block(const Spool *spool, int64 row)
{
	int low = spool->ntrimmed;
	int high = list_length(spool->blocks) - 1;

	while (low < high)
	{
		int middle = (low + high + 1) / 2;

		if (((SpoolBlock *) list_nth(spool->blocks, middle))->first <= row)
			low = middle;
		else
			high = middle - 1;
	}
	Assert(((SpoolBlock *) list_nth(spool->blocks, low))->first <= row);
	return list_nth(spool->blocks, low);
}

static void
move_cursor(Spool *spool, SpoolCursor *cursor, SpoolBlock *block)
{
	SpoolBlock *old = cursor->block;

	cursor->block = block;
	if (block != NULL)
	{
		block->pins++;
		if (block->rows == NULL)
			read_block(spool, block);
	}
	if (old != NULL)
	{
		old->pins--;
		settle_block(spool, old);
	}
}

/* Returns false if the input ends before the row. */
static bool
seek(Spool *spool, SpoolCursor *cursor, int64 row)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->context);

	CHECK_FOR_INTERRUPTS();
	if (cursor->rows.columns == NULL)
	{
		cursor->rows.columns = palloc(spool->shape->count * sizeof(Column));
		spool->cursors = lappend(spool->cursors, cursor);
	}
	while (row >= spool->end && !spool->input_has_ended)
	{
		const Batch *batch = feed_next(spool->input);

		spool->input_has_ended = batch == NULL;
		if (batch != NULL)
			append_batch(spool, batch);
	}
	if (row < spool->end)
		move_cursor(spool, cursor, find_block(spool, row));
	MemoryContextSwitchTo(caller);
	return row < spool->end;
}

const Batch *
spool_read(Spool *spool, SpoolCursor *cursor, int64 row, int max_rows)
{
	const SpoolBlock *block = cursor->block;

	Assert(row >= 0 && max_rows > 0);
	if ((block == NULL || row < block->first || row >= block->first + block->count) &&
		!seek(spool, cursor, row))
		return NULL;
	block = cursor->block;
	batch_slice(&cursor->rows, &(Batch){block->count, block->rows->columns}, spool->shape->count,
				(int) (row - block->first), (int) Min(block->first + block->count - row, max_rows));
	return &cursor->rows;
}

void
spool_trim(Spool *spool, int64 row)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->context);

	while (spool->ntrimmed < list_length(spool->blocks))
	{
		SpoolBlock *block = list_nth(spool->blocks, spool->ntrimmed);

		if (block->first + (block->is_complete ? block->count : BATCH_ROWS) > row)
			break;
		spool->ntrimmed++;
		block->is_trimmed = true;
		settle_block(spool, block);
	}
	if (spool->ntrimmed > list_length(spool->blocks) / 2)
	{
		spool->blocks = list_delete_first_n(spool->blocks, spool->ntrimmed);
		spool->ntrimmed = 0;
	}
	MemoryContextSwitchTo(caller);
}

void
spool_reset(Spool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->context);
	ListCell *cell;

	spool_trim(spool, PG_INT64_MAX);
	foreach(cell, spool->cursors)
		move_cursor(spool, lfirst(cell), NULL);
	Assert(spool->blocks == NIL && spool->bytes == 0 && spool->nwritten == 0);
	if (spool->file != NULL)
		chunk_store_close(spool->file);
	spool->file = NULL;
	spool->end = 0;
	spool->input_has_ended = false;
	MemoryContextSwitchTo(caller);
}
