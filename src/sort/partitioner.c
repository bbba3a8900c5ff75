/*
 * partitioner.c
 *		The partitioning pass of GroupSort.
 *
 * Each partition appends to an open chunk.  A full chunk is kept while there is
 * memory for another, and is otherwise written to the file, with a link to the
 * partition's chunk before it.  Nothing in memory grows with the file.
 */
#include "postgres.h"

#include "nodes/pg_list.h"
#include "port/pg_bitutils.h"

#include "sort/partitioner.h"

/* With its sort items.  Smaller ones sort little faster, and are written in smaller chunks. */
#define PARTITION_BYTES (2.0 * 1024 * 1024)

/* The open chunks are written to all the time, so together they should stay in a cache too. */
#define OPEN_CHUNK_BYTES ((Size) 8 * 1024 * 1024)

/* Even a small estimate gets this many, in case it is far too small. */
#define MIN_PARTITIONS 32

/* An open chunk starts this small and doubles, so a small input takes little memory. */
#define FIRST_CHUNK_SIZE ((Size) 512)

typedef struct Partition
{
	char *free; /* the room left in the open chunk */
	char *end;
	Chunk *open;
	List *kept;		 /* full chunks in memory */
	ChunkPlace last; /* the latest chunk in the file */
} Partition;

struct Partitioner
{
	const RowLayout *layout;
	const RowKeys *keys;
	MemoryContext context;
	SpillFile *file;
	Size chunk_size;
	Size keepable; /* the memory left for full chunks */
	Size used;
	Size peak;
	int count;
	Partition partitions[FLEXIBLE_ARRAY_MEMBER];
};

int
partition_count(double rows, int width, Size memory)
{
	double wanted =
		rows * (width + 2.0 * sizeof(SortItem)) / Min(PARTITION_BYTES, (double) memory / 2);
	Size count = (Size) Min(Max(wanted, MIN_PARTITIONS), MAX_PARTITIONS);

	return (int) pg_prevpower2_size_t(Min(pg_nextpower2_size_t(count), memory / MIN_CHUNK_SIZE));
}

Partitioner *
partitioner_create(const RowLayout *layout, const RowKeys *keys, int count, Size memory,
				   SpillFile *file, bool all_to_file)
{
	Partitioner *partitioner =
		palloc0(offsetof(Partitioner, partitions) + count * sizeof(Partition));

	partitioner->layout = layout;
	partitioner->keys = keys;
	partitioner->context = CurrentMemoryContext;
	partitioner->file = file;
	partitioner->count = count;
	partitioner->chunk_size =
		Min(pg_prevpower2_size_t(Min(memory, OPEN_CHUNK_BYTES) / count), MAX_CHUNK_SIZE);
	partitioner->keepable = all_to_file ? 0 : memory - count * partitioner->chunk_size;
	return partitioner;
}

static Size
open_capacity(const Partition *partition)
{
	return partition->open ? partition->end - (char *) partition->open : 0;
}

static Size
open_used(const Partition *partition)
{
	return partition->open ? partition->free - partition->open->rows : 0;
}

/* Gives the open chunk a new capacity, or creates it. */
static void
resize_open(Partitioner *partitioner, Partition *partition, Size capacity)
{
	Size used = open_used(partition);

	partitioner->used += capacity - open_capacity(partition);
	partitioner->peak = Max(partitioner->peak, partitioner->used);
	partition->open = partition->open ? repalloc_huge(partition->open, capacity)
									  : MemoryContextAllocHuge(partitioner->context, capacity);
	partition->free = partition->open->rows + used;
	partition->end = (char *) partition->open + capacity;
}

static void
write_open(Partitioner *partitioner, Partition *partition)
{
	if (open_used(partition) == 0)
		return;
	partition->open->used = open_used(partition);
	partition->open->link = partition->last;
	partition->last = spill_write(partitioner->file, partition->open);
	partition->free = partition->open->rows;
}

static void
keep_open(Partitioner *partitioner, Partition *partition)
{
	MemoryContext caller = MemoryContextSwitchTo(partitioner->context);

	partitioner->keepable -= open_capacity(partition);
	partition->open->used = open_used(partition);
	partition->kept = lappend(partition->kept, partition->open);
	partition->open = NULL;
	MemoryContextSwitchTo(caller);
}

/* Puts the open chunk away, and leaves an empty one of the usual size. */
static void
retire_open(Partitioner *partitioner, Partition *partition)
{
	if (open_used(partition) > 0 && open_capacity(partition) <= partitioner->keepable)
		keep_open(partitioner, partition);
	else
		write_open(partitioner, partition);
	if (open_capacity(partition) != partitioner->chunk_size)
		resize_open(partitioner, partition, partitioner->chunk_size);
}

/* Stores a row for which the open chunk has no room. */
static pg_noinline void
store_with_room(Partitioner *partitioner, Partition *partition, const Batch *batch, int index,
				Size size)
{
	Size needed = CHUNK_HEADER + open_used(partition) + size;

	if (needed <= partitioner->chunk_size)
		resize_open(partitioner, partition, Max(pg_nextpower2_size_t(needed), FIRST_CHUNK_SIZE));
	else
		retire_open(partitioner, partition);
	if (CHUNK_HEADER + size > partitioner->chunk_size)
		resize_open(partitioner, partition, CHUNK_HEADER + size);

	row_store(partitioner->layout, batch, index, (Row *) partition->free);
	partition->free += size;
	if (open_capacity(partition) > partitioner->chunk_size)
		retire_open(partitioner, partition);
}

void
partitioner_add(Partitioner *partitioner, const Batch *batch)
{
	const uint64 mask = partitioner->count - 1;
	uint64 words[BATCH_ROWS];
	Size sizes[BATCH_ROWS];
	Row *places[BATCH_ROWS];
	int first = 0;

	row_keys_group_words(partitioner->keys, batch, words);
	row_measure(partitioner->layout, batch, sizes);
	for (int i = 0; i < batch->count; i++)
	{
		Partition *partition = &partitioner->partitions[(key_mix(words[i]) >> 32) & mask];

		if (unlikely((Size) (partition->end - partition->free) < sizes[i]))
		{
			/* The chunk is about to move or be written, so fill the places given out. */
			row_store_range(partitioner->layout, batch, first, i - first, places + first);
			store_with_room(partitioner, partition, batch, i, sizes[i]);
			first = i + 1;
			continue;
		}
		places[i] = (Row *) partition->free;
		partition->free += sizes[i];
		__builtin_prefetch(partition->free + PG_CACHE_LINE_SIZE / 2, 1);
	}
	row_store_range(partitioner->layout, batch, first, batch->count - first, places + first);
}

void
partitioner_flush(Partitioner *partitioner, ChunkPlace *last)
{
	for (int i = 0; i < partitioner->count; i++)
	{
		write_open(partitioner, &partitioner->partitions[i]);
		last[i] = partitioner->partitions[i].last;
	}
}

void
partition_load_file(File file, ChunkPlace last, Sorter *sorter)
{
	while (last.size > 0)
	{
		Chunk *chunk = sorter_reserve(sorter, last.size);

		spill_read(file, last, chunk);
		last = chunk->link;
		sorter_add_rows(sorter, chunk->rows, chunk->used);
	}
}

void
partitioner_load(const Partitioner *partitioner, int index, Sorter *sorter)
{
	const Partition *partition = &partitioner->partitions[index];
	ListCell *cell;

	foreach(cell, partition->kept)
	{
		const Chunk *chunk = lfirst(cell);

		sorter_add_rows(sorter, chunk->rows, chunk->used);
	}
	partition_load_file(partitioner->file->file, partition->last, sorter);
	if (partition->open != NULL)
		sorter_add_rows(sorter, partition->open->rows, open_used(partition));
}

Size
partitioner_memory(const Partitioner *partitioner)
{
	return partitioner->peak;
}
