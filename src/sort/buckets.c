/*
 * buckets.c
 *		The dealing pass of GroupSort and GroupAgg.
 *
 * Writing each row straight to its bucket would touch a cache line for each column of each bucket.
 * So rows are first staged in the order of their arrival.  When the stage is full, its rows are
 * listed by bucket, and those of each bucket are packed together.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "sort/buckets.h"

/* Smaller buckets are worked on little faster, and are packed in smaller fragments. */
#define BUCKET_BYTES (1024.0 * 1024)

/* Even a small estimate gets this many, in case it is far too small. */
#define MIN_BUCKETS 32

/* Beyond this many, a bucket's share of the stage is too few rows to pack quickly. */
#define USUAL_MAX_BUCKETS 256

#define MAX_STAGING_SIZE ((Size) 1024 * 1024)

/* A staged row's bucket, and its place in the list by bucket. */
#define STAGED_ROW_OVERHEAD (sizeof(uint16) + sizeof(uint32))

struct Buckets
{
	const KeyList *keys;
	MemoryContext context;
	uint64 salt;
	ColumnStore stage;
	Size stage_size;
	uint16 *bucket_of; /* for each staged row */
	uint32 *by_bucket;
	ColumnRange *ranges;
	StringInfoData scratch;
	int count;
	ChunkWriter writers[FLEXIBLE_ARRAY_MEMBER];
};

/* The chunks that are being filled get half of the working memory. */
static Size
open_chunks_size(Size memory)
{
	return half_of(half_of(memory));
}

int
bucket_count(double bytes, Size memory)
{
	double for_cache = Min(Max(bytes / BUCKET_BYTES, MIN_BUCKETS), USUAL_MAX_BUCKETS);
	double for_memory = Min(2 * bytes / (double) half_of(memory), MAX_BUCKETS);

	return (int) Min(pg_nextpower2_size_t((Size) Max(for_cache, for_memory)),
					 pg_prevpower2_size_t(open_chunks_size(memory) / MIN_CHUNK_SIZE));
}

Size
bucket_staging_size(Size memory)
{
	return Min(half_of(half_of(memory)), MAX_STAGING_SIZE);
}

Buckets *
buckets_create(const RowShape *shape, const KeyList *keys, int count, int depth, Size memory,
			   ChunkStore *store)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "topn buckets", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Buckets *buckets = palloc0(offsetof(Buckets, writers) + count * sizeof(ChunkWriter));
	Size chunk_size = Min(Max(open_chunks_size(memory) / count, MIN_CHUNK_SIZE), MAX_CHUNK_SIZE);
	Size max_rows;

	Assert(count <= MAX_BUCKETS && (count & (count - 1)) == 0);
	buckets->keys = keys;
	buckets->context = context;
	buckets->salt = key_mix(depth);
	store_init(&buckets->stage, shape);
	buckets->stage_size = bucket_staging_size(memory);
	max_rows =
		buckets->stage_size / (shape->count * BYTES_PER_VALUE + STAGED_ROW_OVERHEAD) + BATCH_ROWS;
	buckets->bucket_of = palloc(max_rows * sizeof(uint16));
	buckets->by_bucket = palloc(max_rows * sizeof(uint32));
	buckets->ranges = palloc(shape->count * sizeof(ColumnRange));
	initStringInfo(&buckets->scratch);
	buckets->count = count;
	for (int b = 0; b < count; b++)
		buckets->writers[b] =
			(ChunkWriter){.store = store, .chunk_size = pg_prevpower2_size_t(chunk_size)};
	MemoryContextSwitchTo(caller);
	return buckets;
}

static void
deal_staged_rows(Buckets *buckets)
{
	MemoryContext caller = MemoryContextSwitchTo(buckets->context);
	ColumnStore *stage = &buckets->stage;
	const uint32 nrows = stage->count;
	const uint16 *bucket_of = buckets->bucket_of;
	uint32 *by_bucket = buckets->by_bucket;
	uint32 ends[MAX_BUCKETS];
	uint32 start = 0;

	for (int c = 0; c < stage->shape->count && nrows > 0; c++)
		buckets->ranges[c] = measure_column(stage->shape->types[c], stage->columns[c], nrows);
	memset(ends, 0, buckets->count * sizeof(uint32));
	for (uint32 row = 0; row < nrows; row++)
		ends[bucket_of[row]]++;
	for (int b = 0; b < buckets->count; b++)
	{
		start += ends[b];
		ends[b] = start - ends[b];
	}
	for (uint32 row = 0; row < nrows; row++)
		by_bucket[ends[bucket_of[row]]++] = row;

	start = 0;
	for (int b = 0; b < buckets->count; b++)
		while (start < ends[b])
		{
			int count = (int) Min(ends[b] - start, BATCH_ROWS);

			chunk_writer_add(&buckets->writers[b], stage->shape, stage->columns,
							 &(RowPick){&by_bucket[start], buckets->ranges}, count,
							 &buckets->scratch);
			start += count;
		}
	store_clear(stage);
	MemoryContextSwitchTo(caller);
}

void
buckets_add(Buckets *buckets, const Batch *batch)
{
	ColumnStore *stage = &buckets->stage;
	const uint64 mask = buckets->count - 1;
	const uint64 salt = buckets->salt;
	uint16 *bucket_of = &buckets->bucket_of[stage->count];
	uint64 words[BATCH_ROWS];

	key_list_group_words(buckets->keys, batch, words);
	if (salt != 0)
		for (int i = 0; i < batch->count; i++)
			words[i] = key_mix(words[i] ^ salt);
	for (int i = 0; i < batch->count; i++)
		bucket_of[i] = (key_mix(words[i]) >> 32) & mask;
	store_append(stage, batch->columns, 0, batch->count);
	if (store_bytes(stage) + stage->count * STAGED_ROW_OVERHEAD >= buckets->stage_size)
		deal_staged_rows(buckets);
}

void
buckets_finish(Buckets *buckets, ChunkPlace *chains)
{
	deal_staged_rows(buckets);
	for (int b = 0; b < buckets->count; b++)
		chains[b] = chunk_writer_finish(&buckets->writers[b]);
	MemoryContextDelete(buckets->context);
}
