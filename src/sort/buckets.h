/*
 * buckets.h
 *		Deals rows into buckets by a hash of their group keys.
 *
 * A bucket holds whole groups, in no order.  It is meant to be small enough to be sorted or
 * aggregated in the processor's cache.
 */
#ifndef TOPN_BUCKETS_H
#define TOPN_BUCKETS_H

#include "sort/chunk_store.h"
#include "values/key_list.h"

#define MAX_BUCKETS 1024

/*
 * A node that uses buckets gives half its memory to the chunks that it can keep.  The other half
 * serves first to fill the buckets, and then to work on one of them.
 */
static inline Size
half_of(Size memory)
{
	return memory / 2;
}

/* How many buckets suit rows that take these bytes unpacked, given a node's memory? */
extern int bucket_count(double bytes, Size memory);

/* The bytes of rows that are collected before any is dealt. */
extern Size bucket_staging_size(Size memory);

typedef struct Buckets Buckets;

/* A bucket that is divided again needs a hash of its own, which a greater depth gives. */
extern Buckets *buckets_create(const RowShape *shape, const KeyList *keys, int count, int depth,
							   Size memory, ChunkStore *store);

extern void buckets_add(Buckets *buckets, const Batch *batch);

/* Gives the last chunk of each bucket, and frees all else. */
extern void buckets_finish(Buckets *buckets, ChunkPlace *chains);

#endif /* TOPN_BUCKETS_H */
