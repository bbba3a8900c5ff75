/*
 * merge.h
 *		Merges sorted runs of packed rows.
 */
#ifndef TOPN_MERGE_H
#define TOPN_MERGE_H

#include "sort/chunk_store.h"
#include "values/key_list.h"

typedef struct Run
{
	ChunkPlace *chunks; /* in order */
	int nchunks;
	uint64 file_start; /* where its file ended before it was written */
} Run;

typedef struct Merge Merge;

/* Needs a chunk and an unpacked fragment for each run.  All is freed with the current context. */
extern Merge *merge_begin(ChunkStore *store, const List *runs, const RowShape *shape,
						  const KeyList *keys);

/* Gives rows with their changes, and then NULL. */
extern const Batch *merge_next(Merge *merge);

#endif /* TOPN_MERGE_H */
